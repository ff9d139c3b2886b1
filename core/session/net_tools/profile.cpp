#include "core/session/net_tools/profile.h"

#include "core/device/devices.h"
#include "core/device/remote_devices.h"
#include "core/io/file/files.h"
#include "core/io/net/profile_file.h"
#include "core/net/measure/board_profiler.h"
#include "core/net/measure/profiler.h"
#include "core/net/runtime/engine.h"
#include "core/net/runtime/sent_model.h"
#include "core/session/checksum.h"
#include "core/session/net/boards.h"
#include "core/session/net/items.h"
#include "core/session/net/sample.h"
#include "kernels/api/error.h"
#include "kernels/host/host.h"
#include "kernels/host/threads.h"
#include "kernels/host/timings.h"

#include <fmt/format.h>

#include <algorithm>

namespace lamina {
namespace {

namespace fs = std::filesystem;

Profile emptyProfile(const NetModel& model, const std::vector<Tensor>& inputs) {
    return {checksum(io::readFile(model.file)), shapesOf(inputs)};
}

fs::path cacheFile(const Profile& profile, const DeviceInfo& device, Precision precision) {
    std::string key = fmt::format("{} {} {} {} {}", LAMINA_VERSION, device.id, device.name,
                                  fmt::join(device.hardware, ","), toString(floatPrecision(precision)));
    if (device.capabilities.usesHostMemory)
        key += threadLimitText();
    for (const Shape& shape : profile.inputShapes)
        key += ' ' + toString(shape);
    return cacheFolder() / "profiles" / fmt::format("{}-{}.json", profile.modelChecksum, checksum(key));
}

/// Has the checksum of each file, so it says whether that may be used.
TuningCache& profileIndex(const DeviceInfo& device) {
    return TuningCache::open(fmt::format("profiles {} {}", device.id, device.name));
}

/// An entry that cannot be read is simply measured again.
std::optional<DeviceProfile> fromCache(const NetModel& model, const fs::path& file, Timings& timings) try {
    const std::optional<std::string> known = timings.recall(file.filename());
    if (!known || known != checksum(io::readFile(file)))
        return {};
    const Profile cached = io::readProfile(file);
    if (cached.devices.size() != 1 || cached.devices[0].layers.size() != model.layers.size())
        return {};
    return cached.devices[0];
} catch (const std::runtime_error&) {
    return {};
}

void remember(const Profile& profile, const DeviceProfile& device, double load, RunContext& context) try {
    const fs::path file = cacheFile(profile, device.device, device.precision);
    const std::string text = io::profileText({profile.modelChecksum, profile.inputShapes, {device}}, {});
    if (!profileIndex(device.device).remember(file.filename(), {checksum(text), load}) && fs::exists(file))
        return;
    io::makeFolder(file.parent_path());
    io::writeFile(file, text);
} catch (const std::runtime_error& error) {
    context.warnings.push(fmt::format("The profile is not kept for next time. {}", error.what()));
}

net::Lowered lowerForLayers(const NetModel& model, std::span<const Tensor> inputs) {
    net::Lowered lowered = net::lowerToRun(*model.source, inputs);
    if (lowered.layerNodes.size() != model.layers.size())
        throw InputError("The model has other layers with these inputs than it is listed with.");
    return lowered;
}

/// In place of any that the profile has under their ids.
void addModelled(Profile& profile, const net::Lowered& lowered, const std::vector<fpga::BoardModel>& boards) {
    if (boards.empty())
        return;
    const net::BoardProfiler profiler(lowered);
    for (const fpga::BoardModel& board : boards) {
        std::erase_if(profile.devices, [&](const DeviceProfile& device) { return device.device.id == board.id; });
        profile.devices.push_back(profiler.model(board));
    }
}

bool needsOnnxRuntime(const NetModel& model) {
    return std::ranges::any_of(model.layers, [](const LayerInfo& layer) { return !layer.foreign.empty(); });
}

std::uint64_t sentImageBytes(const NetModel& model, const NetSettings& settings, const Profile& profile) {
    const auto image = sampleSentImage(model, settings);
    return image ? image->sent().size() * profile.batch() : 0;
}

/// By its own machine, so that nothing crosses the link meanwhile.
DeviceProfile measureOnHost(const net::Lowered& lowered, std::span<const Tensor> inputs, const DeviceInfo& device,
                            Precision precision, RunContext& context) {
    const std::shared_ptr<remote::Connection> connection = remote::connectionTo(hostOf(device.id));
    remote::Message request{.parts = {pack(inputs)}};
    wire::ProfileDevice& asked = *request.ask().mutable_profile_device();
    *asked.mutable_model() = net::sendModel(*connection, *lowered.model, &context);
    asked.set_device(nameOnHost(device.id));
    asked.set_precision(std::string(toString(precision)));
    const auto text = connection->call(std::move(request), &context).unpack<std::string>(0);
    std::vector<DeviceProfile> found = io::parseProfile(text, hostOf(device.id) + "'s reply").devices;
    remote::requireSound(found.size() == 1 && found[0].layers.size() == lowered.layerNodes.size(), "a profile");
    found[0].device = device;
    found[0].link = connection->link();
    return found[0];
}

/// Gives a device of another machine its link as it is now, which a cache cannot tell.
void addLink(Profile& profile, const NetModel& model, const NetSettings& settings, RunContext& context) {
    DeviceProfile& added = profile.devices.back();
    const std::string host = hostOf(added.device.id);
    const auto sibling = std::ranges::find(profile.devices, host, [](auto& other) { return hostOf(other.device.id); });
    context.progress.set({"Timing the link to " + host});
    added.link = &*sibling != &added ? sibling->link : remote::connectionTo(host)->measureLink();
    if (profile.imageBytes == 0)
        profile.imageBytes = sentImageBytes(model, settings, profile);
}

std::vector<DeviceInfo> knownDevices() {
    std::vector<DeviceInfo> devices = listDevices();
    std::ranges::move(knownRemoteDevices(), std::back_inserter(devices));
    return devices;
}

} // namespace

/// ONNX Runtime is in a profile as a peer, so a model that it refuses costs the other devices nothing.
DeviceProfile measureDevice(const net::Lowered& lowered, std::span<const Tensor> inputs, const Device& device,
                            Precision precision, RunContext& context) try {
    return device.info().capabilities.fixedPoint ? net::BoardProfiler(lowered).measure(lowered, inputs, device, context)
                                                 : net::profileDevice(lowered, inputs, device, precision, context);
} catch (const InputError& error) {
    if (!device.info().capabilities.takesOnnx)
        throw;
    context.warnings.push(fmt::format("{} cannot run this model. {}", device.info().id, error.what()));
    const LayerTime refused{.supported = false, .objection = "it refuses the model"};
    return {device.info(), precision, std::vector(lowered.layerNodes.size(), refused)};
}

std::vector<std::string> profilableDevices() {
    std::vector<std::string> ids;
    for (const DeviceInfo& device : knownDevices())
        if (device.usable && !device.precisions.empty() && !device.capabilities.onlyForChecks &&
            device.timingCaveat.empty())
            ids.push_back(device.id);
    return ids;
}

TuneRequest tuneRequest(const NetSettings& settings, std::vector<std::string> devices, Objective objective) {
    TuneRequest request{std::move(devices), objective, Placement(settings.placement.size()), settings.budgets};
    for (const std::size_t layer : settings.pinned)
        if (layer < settings.placement.size())
            request.pinned[layer] = settings.placement[layer];
    for (const auto& [layer, kernel] : settings.kernels) // Another device might not have it.
        if (layer < settings.placement.size())
            request.pinned[layer] = settings.placement[layer];
    return request;
}

void ProfileJob::run(RunContext& context) try {
    std::vector<std::pair<const Device*, Precision>> targets;
    const std::vector<fpga::BoardModel> boards = parseBoards(m_settings.boards);
    for (const std::string& text : m_devices) {
        const Assignment assignment = parseDevice(text);
        if (std::ranges::count(boards, assignment.devices[0], &fpga::BoardModel::id) > 0)
            continue;
        const Device& device = requireDevice(assignment.devices[0]);
        const bool offered = std::ranges::count(device.info().precisions, m_settings.precision) > 0;
        const std::pair target{
            &device, floatPrecision(assignment.precision.value_or(offered ? m_settings.precision : Precision::Fp32))};
        if (device.info().capabilities.fixedPoint && target.second != Precision::Fp32)
            throw InputError(
                fmt::format("{} computes in fixed point, not in {}.", device.info().id, toString(target.second)));
        if (std::ranges::count(targets, target) == 0)
            targets.push_back(target);
    }
    context.progress.set({"Reading the inputs"});
    const std::vector<Tensor> inputs = sampleInputs(*m_model, m_settings);
    const net::Lowered lowered = lowerForLayers(*m_model, inputs);
    const auto takesOnnx = [](const auto& target) { return target.first->info().capabilities.takesOnnx; };
    if (needsOnnxRuntime(*m_model) && std::ranges::none_of(targets, takesOnnx))
        targets.emplace_back(&requireDevice(onnxDeviceId()), Precision::Fp32);
    Profile result = emptyProfile(*m_model, inputs);
    addModelled(result, lowered, boards);
    profile.set(result);
    for (const auto& [device, precision] : targets) {
        Timings timings(profileIndex(device->info()), device->ping());
        std::optional<DeviceProfile> costs =
            m_fresh ? std::nullopt : fromCache(*m_model, cacheFile(result, device->info(), precision), timings);
        const bool here = hostOf(device->info().id).empty();
        bool busy = timings.wasBusy();
        if (!costs) {
            LoadMeter meter(device->ping());
            costs = here ? measureDevice(lowered, inputs, *device, precision, context)
                         : measureOnHost(lowered, inputs, device->info(), precision, context);
            const double load = here ? meter.lap() : 0;
            busy = load >= busyLoad;
            // Uneven times tell of other work that the meter cannot see, such as that of another virtual machine.
            remember(result, *costs, std::max(load, doubtAbout(*costs).empty() ? 0 : busyLoad), context);
        }
        if (const std::string doubt = doubtAbout(*costs); !doubt.empty())
            context.warnings.push(doubt);
        else if (busy)
            context.warnings.push(fmt::format(
                "The machine was busy when {} was timed. It will be timed again when the machine is quieter.",
                device->info().id));
        result.devices.push_back(std::move(*costs));
        if (!here)
            addLink(result, *m_model, m_settings, context);
        profile.set(result);
    }
} catch (const Cancelled&) { // The control says so already.
}

Profile cachedProfile(const NetModel& model, const NetSettings& settings) {
    Profile profile = emptyProfile(model, sampleInputs(model, settings));
    for (const DeviceInfo& device : knownDevices()) {
        if (!device.usable)
            continue;
        Timings timings(profileIndex(device), requireDevice(device.id).ping());
        for (const Precision precision : device.precisions)
            if (precision != Precision::Int8)
                if (auto costs = fromCache(model, cacheFile(profile, device, precision), timings))
                    profile.devices.push_back(std::move(*costs));
    }
    for (DeviceProfile& device : profile.devices) {
        if (!device.link)
            continue;
        const std::shared_ptr<remote::Connection> connection = remote::connectionTo(hostOf(device.device.id));
        device.link = connection->measuredLink() ? connection->link() : connection->measureLink();
        if (profile.imageBytes == 0)
            profile.imageBytes = sentImageBytes(model, settings, profile);
    }
    return profile;
}

void saveProfile(const Profile& profile, const NetModel& model, const fs::path& file) {
    if (io::extensionOf(file) != ".json")
        throw InputError(fmt::format("A profile's name must end in .json, unlike {}.", file.string()));
    io::writeFile(file, io::profileText(profile, model.layers));
}

Profile openProfile(const fs::path& file, const NetModel& model) {
    Profile profile = io::readProfile(file);
    const auto fits = [&](const DeviceProfile& device) { return device.layers.size() == model.layers.size(); };
    if (profile.modelChecksum != checksum(io::readFile(model.file)) || !std::ranges::all_of(profile.devices, fits))
        throw InputError(fmt::format("{} is the profile of another model than {}, or of an earlier version of it.",
                                     file.string(), model.file.filename().string()));
    return profile;
}

bool isProfile(const fs::path& file) {
    return io::extensionOf(file) == ".json" && io::holdsProfile(file);
}

std::shared_ptr<const PipelineModel> makePredictor(const NetModel& model, const NetSettings& settings,
                                                   Profile profile) {
    std::vector<Tensor> inputs;
    for (const Shape& shape : profile.inputShapes)
        inputs.push_back({shape});
    const net::Lowered lowered = lowerForLayers(model, inputs);
    const LayerGraph graph = net::layerGraphOf(lowered);
    addModelled(profile, lowered, parseBoards(settings.boards));
    for (DeviceProfile& device : profile.devices)
        for (const std::string& host : {std::string(), hostOf(device.device.id)})
            if (device.link && settings.links.contains(host))
                device.link = settings.links.at(host);
    return std::make_shared<PipelineModel>(graph, std::move(profile), settings.precision, net::autoDevice);
}

void MeasureJob::run(RunContext& context) try {
    requireRealPlacement(m_settings);
    const std::vector<Tensor> inputs = sampleInputs(*m_model, m_settings);
    net::Engine engine(m_model->source, inputs,
                       {m_settings.placement, m_settings.precision, &context, true, m_settings.kernels, true,
                        sendsImages(m_settings)});
    const net::Pipeline::Fill fill = sampleFill(*m_model, m_settings, inputs);
    const net::PipelineTiming timing = net::timePipeline(engine.pipeline(), fill, m_seconds, context);
    Performance result = engine.pipeline().measured();
    result.latencySeconds = timing.latencySeconds;
    result.periodSeconds = timing.periodSeconds;
    context.costs.set(engine.pipeline().probe(fill, {}).costs);
    const double items = double(Profile{.inputShapes = shapesOf(inputs)}.batch());
    context.progress.set(
        {withCaveat(fmt::format("{:.1f} a second, latency {:.3g} ms", items / std::max(timing.periodSeconds, 1e-9),
                                1e3 * timing.latencySeconds),
                    result.timingCaveat),
         1});
    measured.set(std::move(result));
} catch (const Cancelled&) { // The control says so already.
}

} // namespace lamina
