#pragma once

#include "core/net/measure/verification.h"

#include <QObject>

#include <memory>

namespace lamina::ui {

class NetWorkspace;

/// Compares the layers, as they are placed, with the reference on the input in view; and goes to the first that
/// departs.
class Verifier final : public QObject {
    Q_OBJECT

public:
    explicit Verifier(NetWorkspace& workspace) : m_workspace(workspace) {}

    /// Without a tolerance, each precision has its own.
    void start(std::optional<double> tolerance = {}, Against against = Against::Reference);
    /// After a change of what was verified.
    void forget();

    /// Null until there is one.
    [[nodiscard]] const std::shared_ptr<const Verification>& result() const { return m_result; }

signals:
    void changed();

private:
    void adopt(std::shared_ptr<const Verification> result);

    NetWorkspace& m_workspace;
    std::shared_ptr<const Verification> m_result;
};

/// "error 3.1e-07, within 0.0001".
QString describeCheck(const LayerCheck& check);

} // namespace lamina::ui
