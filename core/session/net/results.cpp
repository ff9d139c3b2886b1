#include "core/session/net/results.h"

#include "kernels/api/error.h"

#include <fmt/core.h>

namespace lamina {
namespace {

/// Comparing each with all others would take longer than the run.
constexpr std::size_t mostCompared = 10'000;

} // namespace

NetResults::NetResults(const NetModel& model, const NetSettings& settings, Feed<NetResult>& viewer,
                       Feed<std::string>& warnings)
    : m_viewer(viewer), m_warnings(warnings) {
    if (settings.compares || !settings.outputFolder.empty())
        m_embeddings.emplace();
    if (!settings.outputFolder.empty())
        m_output.emplace(model, settings, warnings);
}

void NetResults::add(std::span<NetResult> results, std::span<const Tensor> outputs, const Picture& picture,
                     std::size_t lap) {
    if (lap != m_lap) {
        commit();
        m_lap = lap;
        m_nextItem = 0;
    }
    for (NetResult& result : results) {
        result.item = m_nextItem++;
        if (m_lap == 0)
            m_viewer.push(result);
        if (m_embeddings)
            m_embeddings->add(result.item, result.findings.embedding);
        if (m_embeddings && m_embeddings->size() > mostCompared) {
            m_embeddings.reset();
            m_warnings.push(fmt::format("Nearest images are not looked for among more than {} inputs.", mostCompared));
        }
    }
    if (m_output)
        m_output->add(results, outputs, picture);
    if (results.front().error.empty())
        m_items += results.size();
    else if (m_lap == 0 && m_failures++ == 0)
        m_firstError = results.front().error;
}

std::vector<std::vector<vision::Neighbour>> NetResults::commit() {
    if (items() == 0)
        throw InputError(failures() == 1
                             ? m_firstError
                             : fmt::format("None of the {} inputs could be read. {}", failures(), m_firstError));
    std::vector<std::vector<vision::Neighbour>> nearest;
    if (m_embeddings)
        nearest = m_embeddings->nearestOfAll();
    if (m_output)
        m_output->commit(nearest);
    m_output.reset();
    m_embeddings.reset();
    return nearest;
}

} // namespace lamina
