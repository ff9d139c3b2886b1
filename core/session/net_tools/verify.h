#pragma once

#include "core/net/measure/verification.h"
#include "core/session/net/job.h"

namespace lamina {

/// Compares each layer, as the settings place it, with the plain reference or ONNX Runtime: on their first readable
/// input alone, or on random values if they have none.
class VerifyJob final : public Job {
public:
    /// Without a `tolerance`, each precision has its own.
    VerifyJob(std::shared_ptr<const NetModel> model, NetSettings settings, std::optional<double> tolerance = {},
              Against against = Against::Reference)
        : m_model(std::move(model)), m_settings(std::move(settings)), m_tolerance(tolerance), m_against(against) {}

    void run(RunContext& context) override;

    Latest<std::shared_ptr<const Verification>> result; ///< Null until the end, and if it was stopped.

private:
    std::shared_ptr<const NetModel> m_model;
    NetSettings m_settings;
    std::optional<double> m_tolerance;
    Against m_against;
};

} // namespace lamina
