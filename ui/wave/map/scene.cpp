#include "ui/wave/map/scene.h"

#include "core/wave/setup/nesting.h"

#include <algorithm>
#include <cmath>

namespace lamina::ui {
namespace {

/// Pixels round the view that are fetched too, so that a drag uncovers no blank edge.
constexpr int liveMargin = 48;
constexpr int detailMargin = 200;
constexpr std::size_t mostDetailCells = 16 << 20;
/// Of a larger model, maps that are not shown are not kept.
constexpr std::size_t mostKeptCells = 8 << 20;

bool hasSnapshot(const WaveModel& model, int step) {
    return model.snapshotSteps > 0 && (step % model.snapshotSteps == 0 || step == model.steps);
}

LayerFields lastSurface(const WaveModel& model, const std::shared_ptr<const WaveFields>& last) {
    LayerFields fields;
    for (const auto& layer : last->layers) {
        const Grid& grid = model.grid(fields.size());
        fields.emplace_back(grid, WaveView{.window = grid.whole()},
                            std::shared_ptr<const std::vector<float>>(last, &layer.at(WaveField::Surface)));
    }
    return fields;
}

} // namespace

void WaveScene::setModel(std::shared_ptr<const WaveModel> model) {
    m_model = std::move(model);
    beginRun(nullptr);
}

void WaveScene::beginRun(std::shared_ptr<const RunArchive> archive) {
    for (Background* loader : {&m_surfaceLoader, &m_mapLoader, &m_lastLoader})
        loader->cancel();
    m_archive = std::move(archive);
    m_phase = m_archive ? Phase::Live : Phase::BeforeRun;
    m_stepsDone = 0;
    m_hasMaps = m_hasLast = false;
    m_sought.reset();
    m_live = {};
    m_last.clear();
    m_replayed.reset();
    m_frames.clear();
    m_maps.clear();
    m_ranges.clear();
    m_liveRanges.reset();
    emit replaced();
    emit changed();
}

void WaveScene::takeFrame(Mailbox<WaveFrame>& frames) {
    if (!frames.take(m_live))
        return;
    m_liveRanges.reset();
    m_stepsDone = static_cast<int>(std::lround(m_live.seconds / m_model->setup.stepSeconds));
    emit changed();
}

void WaveScene::endRun(int steps, bool hasMaps, std::shared_ptr<const WaveFields> last) {
    m_phase = Phase::Ended;
    m_stepsDone = steps;
    m_hasMaps = hasMaps;
    m_hasLast = last != nullptr;
    m_lastLoader.start(
        [archive = m_archive, last = std::move(last)] {
            return std::pair(archive->frames(), last ? lastSurface(*archive->model, last) : LayerFields());
        },
        [this](std::pair<std::vector<io::ReplayRecord>, LayerFields> loaded) {
            std::tie(m_frames, m_last) = std::move(loaded);
            emit changed();
        },
        [this](const QString& reason) { emit failed(reason); });
    loadSurface();
    loadMaps();
    emit changed();
}

void WaveScene::setMap(const MapContent& content, LayerFields fields, LayerRanges ranges) {
    m_maps.clear();
    m_ranges = {{content.title, std::move(ranges)}};
    m_givenMaps = true;
    if (!fields.empty())
        m_maps[content.title] = std::move(fields);
    emit changed();
}

bool WaveScene::canSeek() const {
    return m_phase == Phase::Ended || (m_phase != Phase::BeforeRun && !m_archive->comesAtEnd);
}

void WaveScene::seek(int step) {
    if (!canSeek())
        return;
    m_sought = step < m_stepsDone ? std::optional(std::max(step, 0)) : std::nullopt;
    if (!needsReplay()) {
        m_surfaceLoader.cancel();
        m_replayed.reset();
        emit changed();
    }
    loadSurface();
    emit sought();
}

double WaveScene::seconds() const {
    return m_model ? (m_replayed ? m_replayed->step : m_stepsDone) * m_model->setup.stepSeconds : 0;
}

void WaveScene::want(Use use, std::optional<Want> wanted) {
    std::optional<Want>& held = m_wants[static_cast<std::size_t>(use)];
    if (held == wanted)
        return;
    held = std::move(wanted);
    m_liveRanges.reset();
    loadSurface();
    loadMaps();
    emit liveViewsChanged();
}

std::vector<WaveView> WaveScene::liveViews() const {
    std::vector<WaveView> views;
    for (const std::optional<Want>& wanted : m_wants)
        for (std::size_t layer = 0; layer < m_model->layers.size(); ++layer) {
            WaveView& view = views.emplace_back();
            if (!wanted || (!wanted->content.coversSea() && !m_model->wetsAndDries(layer)))
                continue;
            view = wanted->window.widened(liveMargin).view(m_model->grid(layer));
            view.field = wanted->content.field;
            view.threshold = wanted->content.threshold;
        }
    return views;
}

FieldPatch WaveScene::livePatch(Use use, std::size_t layer) const {
    if (m_live.layers.empty())
        return {};
    const MapContent& content = m_wants[static_cast<std::size_t>(use)]->content;
    const WaveFrame::Patch& patch = m_live.layers[static_cast<std::size_t>(use) * m_model->layers.size() + layer];
    if (patch.view.field != content.field || patch.view.threshold != content.threshold)
        return {};
    return {m_model->grid(layer), patch.view, patch.values};
}

std::vector<FieldPatch> WaveScene::livePatches(Use use) const {
    std::vector<FieldPatch> patches;
    for (std::size_t layer = 0; layer < m_model->layers.size(); ++layer)
        if (const FieldPatch patch = livePatch(use, layer); !patch.values.empty())
            patches.push_back(patch);
    return patches;
}

const LayerRanges& WaveScene::ranges() const {
    const std::optional<Want>& wanted = m_wants[static_cast<std::size_t>(Use::Picture)];
    const bool product = wanted && wanted->content.product;
    if (const auto found = m_ranges.find(product ? wanted->content.title : infoOf(wave::Product::MaxHeight).title);
        found != m_ranges.end())
        return found->second;
    if (!m_liveRanges) {
        m_liveRanges.emplace(m_model->layers.size());
        for (std::size_t layer = 0; product && layer < m_model->layers.size(); ++layer)
            if (const FieldPatch patch = livePatch(Use::Picture, layer); !patch.values.empty())
                (*m_liveRanges)[layer] = rangeOfView(*m_model, layer, patch, wanted->content);
    }
    return *m_liveRanges;
}

std::vector<FieldPatch> WaveScene::patches(Use use, const std::optional<MapWindow>& window) const {
    const std::optional<Want>& wanted = m_wants[static_cast<std::size_t>(use)];
    if (!wanted || !m_model)
        return {};
    const bool surface = !wanted->content.product;
    const LayerFields* fields = nullptr;
    if (const auto map = m_maps.find(wanted->content.title); map != m_maps.end())
        fields = &map->second;
    else if (surface && (m_replayed || !m_last.empty()))
        fields = m_replayed ? &m_replayed->fields : &m_last;
    else if (!m_live.layers.empty() || !surface || m_phase == Phase::Ended)
        return livePatches(use);

    std::vector<FieldPatch> patches;
    for (std::size_t layer = 0; layer < m_model->layers.size(); ++layer) {
        const Grid& grid = m_model->grid(layer);
        const WaveView view = window.value_or(wanted->window).view(grid);
        if (view.size() == 0)
            continue;
        patches.push_back(fields ? (*fields)[layer].patch(view.stride)
                                 : FieldPatch{grid, {.window = grid.whole()}, *m_model->layers[layer].displacement});
        if (surface && m_replayed && view.stride < patches.back().view.stride)
            patches.push_back(m_replayed->details[layer].patch(view.stride));
    }
    return patches;
}

QString WaveScene::lack(Use use) const {
    const std::optional<Want>& wanted = m_wants[static_cast<std::size_t>(use)];
    if (!wanted || !wanted->content.product || m_givenMaps)
        return {};
    if (const std::string why = whyNotMade(*m_model, wanted->content); !why.empty())
        return why.c_str();
    if (m_phase == Phase::BeforeRun)
        return "Run the wave to see this map.";
    if (m_phase == Phase::Ended && !m_hasMaps)
        return "The run failed before it made its maps.";
    return m_mapLoader.pending() && patches(use).empty() ? "Reading the map…" : "";
}

std::vector<CellWindow> WaveScene::wantedDetail(int margin) const {
    std::vector<CellWindow> windows(m_model->layers.size());
    const std::optional<Want>& wanted = m_wants[static_cast<std::size_t>(Use::Picture)];
    // The snapshots' file is the run's own until that has ended.
    if (m_phase != Phase::Ended || !wanted || wanted->content.product)
        return windows;
    for (std::size_t layer = 0; layer < windows.size(); ++layer)
        if (wanted->window.widened(detailMargin).view(m_model->grid(layer)).window.size() <= mostDetailCells)
            windows[layer] = wanted->window.widened(margin).view(m_model->grid(layer)).window;
    return windows;
}

/// One at a time, and then the newest wish: to start afresh at each move of the slider would never show a frame.
void WaveScene::loadSurface() {
    if (!needsReplay() || m_surfaceLoader.pending())
        return;
    const auto holds = [](CellWindow held, CellWindow wanted) {
        return wave::overlap(held, wanted).size() == wanted.size();
    };
    if (m_replayed && m_replayed->sought == soughtStep() &&
        (!hasSnapshot(*m_model, m_replayed->step) ||
         std::ranges::equal(m_replayed->detailWindows, wantedDetail(0), holds)))
        return;
    const auto load = [archive = m_archive, earlier = m_replayed, sought = soughtStep(), known = m_frames,
                       ended = m_phase == Phase::Ended && !m_lastLoader.pending(),
                       windows = wantedDetail(detailMargin)] {
        std::vector<io::ReplayRecord> frames = ended ? known : archive->frames();
        Replayed loaded{sought, 0, LayerFields(windows.size()), windows, LayerFields(windows.size())};
        if (frames.empty())
            return std::pair(loaded, frames);
        const io::ReplayRecord nearest =
            std::ranges::min(frames, {}, [&](const io::ReplayRecord& frame) { return std::abs(frame.step - sought); });
        loaded.step = nearest.step;
        const bool same = earlier && earlier->step == nearest.step && !known.empty();
        if (same && std::ranges::equal(earlier->detailWindows, windows))
            return std::pair(Replayed{sought, nearest.step, earlier->fields, windows, earlier->details}, frames);
        loaded.fields = same ? earlier->fields : archive->frame(nearest);
        for (std::size_t layer = 0; layer < windows.size() && hasSnapshot(*archive->model, nearest.step); ++layer) {
            if (windows[layer].size() == 0 || loaded.fields[layer].patch(1).view.stride == 1)
                continue;
            if (std::vector<float> cells = archive->snapshot(layer, nearest.step, windows[layer]); !cells.empty())
                loaded.details[layer] = {archive->model->grid(layer),
                                         {.window = windows[layer]},
                                         std::make_shared<std::vector<float>>(std::move(cells))};
        }
        return std::pair(loaded, frames);
    };
    m_surfaceLoader.start(
        load,
        [this](std::pair<Replayed, std::vector<io::ReplayRecord>> loaded) {
            m_replayed = std::move(loaded.first);
            if (loaded.second.size() > m_frames.size())
                m_frames = std::move(loaded.second);
            loadSurface();
            emit changed();
        },
        [this, sought = soughtStep()](const QString& reason) {
            // Blank, and not tried again until another time is sought.
            const LayerFields none(m_model->layers.size());
            m_replayed = {sought, sought, none, {}, none};
            for (std::size_t layer = 0; layer < none.size(); ++layer)
                m_replayed->detailWindows.push_back(m_model->grid(layer).whole());
            emit failed(reason);
            emit changed();
        });
}

std::optional<MapContent> WaveScene::missingMap() const {
    for (const std::optional<Want>& wanted : m_wants)
        if (wanted && wanted->content.product && !m_maps.contains(wanted->content.title))
            return wanted->content;
    const std::optional<Want>& picture = m_wants[static_cast<std::size_t>(Use::Picture)];
    const MapContent heights = mapContent(wave::Product::MaxHeight);
    return picture && !picture->content.product && !m_ranges.contains(heights.title) ? std::optional(heights)
                                                                                     : std::nullopt;
}

void WaveScene::loadMaps() {
    const std::optional<MapContent> content = m_hasMaps && !m_mapLoader.pending() ? missingMap() : std::nullopt;
    if (!content)
        return;
    const auto keep = [this, title = content->title](std::pair<LayerFields, LayerRanges> loaded) {
        std::tie(m_maps[title], m_ranges[title]) = std::move(loaded);
        if (m_model->grid().size() > mostKeptCells)
            std::erase_if(m_maps, [this](const auto& map) {
                return std::ranges::none_of(
                    m_wants, [&](const auto& wanted) { return wanted && wanted->content.title == map.first; });
            });
        loadMaps();
        emit changed();
    };
    m_mapLoader.start(
        [archive = m_archive, content = *content] {
            LayerFields fields = archive->map(content);
            LayerRanges ranges = rangesOf(fields, content);
            return std::pair(std::move(fields), std::move(ranges));
        },
        keep,
        [this, keep](const QString& reason) {
            emit failed(reason);
            keep({LayerFields(m_model->layers.size()), {}});
        });
}

} // namespace lamina::ui
