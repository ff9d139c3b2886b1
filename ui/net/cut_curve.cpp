#include "ui/net/cut_curve.h"

#include "ui/shell/lanes.h"

#include <cmath>

namespace lamina::ui {

const CutCurve::Point& CutCurve::best(double Point::* cost) const {
    return *std::ranges::min_element(points, {}, cost);
}

CutCurve curveOf(const Workspace& workspace, const Cut& cut, std::size_t stride) {
    CutCurve curve{cut};
    if (!workspace.predictor()) {
        curve.problem = QString::fromStdString(workspace.predicted().problem);
        return curve;
    }
    for (std::size_t position = cut.reach.first; position <= cut.reach.end; position += stride) {
        const Performance performance = workspace.predictor()->predict(withCut(workspace, cut, position));
        if (performance.problem.empty())
            curve.points.push_back({position, performance.periodSeconds, performance.latencySeconds,
                                    bytesBefore(performance, position).value_or(0)});
        else
            curve.problem = QString::fromStdString(performance.problem);
    }
    return curve;
}

std::optional<Cut> promisingCut(const Workspace& workspace) {
    std::vector<Assignment> targets;
    for (const Lane& lane : lanesOf(workspace))
        if (lane.id != autoLane && lane.objection.isEmpty())
            targets.push_back({{lane.id.toStdString()}});
    const Stage all{0, workspace.layers().size()};
    std::optional<Cut> best;
    double least = INFINITY;
    for (std::size_t first = 0; first < targets.size(); ++first)
        for (std::size_t second = first + 1; second < targets.size(); ++second) {
            CutCurve curve = curveOf(workspace, {all, targets[first], targets[second]}, all.end / 12 + 1);
            std::erase_if(curve.points, [&](const CutCurve::Point& point) { return point.position % all.end == 0; });
            const double period =
                curve.points.empty() ? INFINITY : curve.best(&CutCurve::Point::periodSeconds).periodSeconds;
            if (!best || period < least) {
                best = curve.cut;
                least = period;
            }
        }
    return best;
}

} // namespace lamina::ui
