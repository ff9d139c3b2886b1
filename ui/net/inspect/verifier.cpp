#include "ui/net/inspect/verifier.h"

#include "core/session/net_tools/verify.h"
#include "ui/net/workspace.h"
#include "ui/widgets/text.h"

namespace lamina::ui {

void Verifier::start(std::optional<double> tolerance, Against against) {
    const auto job =
        std::make_shared<VerifyJob>(m_workspace.model(), m_workspace.viewer().itemSettings(), tolerance, against);
    m_workspace.sideTask().start(job, SideTask::Kind::Untimed, [=, this](RunState) { adopt(job->result.get()); });
}

void Verifier::forget() {
    if (m_workspace.sideTask().active(SideTask::Kind::Untimed))
        m_workspace.sideTask().drop();
    if (!std::exchange(m_result, nullptr))
        return;
    m_workspace.setSuspect({});
    emit changed();
}

void Verifier::adopt(std::shared_ptr<const Verification> result) {
    if (!result || result->layers.empty())
        return;
    m_result = std::move(result);
    const std::vector<LayerCheck>& checks = m_result->layers;
    const auto furthest = std::ranges::max_element(checks, {}, &LayerCheck::relativeError) - checks.begin();
    const std::size_t layer = m_result->firstDeparture.value_or(furthest);
    m_workspace.setSuspect(m_result->firstDeparture);
    m_workspace.pick(layer);
    emit changed();
    const bool departs = m_result->firstDeparture.has_value();
    const QString verdict = departs ? "Layer %1 is the first to depart from %3: %2."
                                    : "Every layer agrees with %3. The furthest is %1: %2.";
    const QString which = QString("%1 (%2)").arg(layer + 1).arg(m_workspace.layers()[layer].name);
    emit m_workspace.message(departs ? Severity::Warning : Severity::Note,
                             verdict.arg(which, describeCheck(checks[layer]), toString(m_result->against)));
}

QString describeCheck(const LayerCheck& check) {
    if (!check.compared)
        return "not compared";
    return QString("error %1, %2 %3")
        .arg(formatNumber(check.relativeError, 2), check.departs() ? "over" : "within",
             formatNumber(check.tolerance, 2));
}

} // namespace lamina::ui
