#pragma once

#include "core/session/wave/hosted/runs.h"
#include "ui/workspace/banner.h"

class QLabel;

namespace lamina::ui {

/// Offers to watch a run that a window has left on a host. Only the user's answer connects.
class LeftRunBar final : public Banner {
public:
    LeftRunBar(std::function<void(const LeftRun&)> watch, const std::function<void()>& showHosts);

    /// Hides it if there is none.
    void offer();

private:
    QLabel* m_text;
    LeftRun m_offered;
};

} // namespace lamina::ui
