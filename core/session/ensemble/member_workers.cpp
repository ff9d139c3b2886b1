#include "core/session/ensemble/member_workers.h"

#include "core/device/auto_device.h"
#include "core/device/devices.h"
#include "core/session/ensemble/hosted_members.h"
#include "core/wave/solver/predictor.h"
#include "kernels/host/threads.h"

#include <fmt/core.h>

#include <utility>

namespace lamina {

using namespace wave;

std::vector<const Device*> ensembleDevices(const std::vector<std::string>& names, bool oneOfSeveralRanks,
                                           const WaveModel& layers, Feed<std::string>& warnings) {
    std::vector<const Device*> devices;
    for (const std::string& name : names) {
        if (name == "auto")
            continue;
        if (name.find_first_of("=/") != std::string::npos)
            throw InputError(fmt::format("Each member of an ensemble runs whole on one device, so \"{}\" must be just "
                                         "a device. Give --place once for each.",
                                         name));
        for (const std::string& id : parseDevice(name).devices) {
            const Device& device = requireDevice(id);
            if (!device.info().capabilities.runsWaves)
                throw InputError(fmt::format("{} cannot run waves.", id));
            if (std::ranges::count(devices, &device) == 0)
                devices.push_back(&device);
        }
    }
    if (!devices.empty())
        return devices;
    for (const Device* gpu : autoGpus()) {
        if (oneOfSeveralRanks && !devices.empty())
            break;
        if (roomOn(*gpu) > deviceBytes(layers.setup) * (layers.scenario.physics() == Physics::Auto ? 3 : 2) /
                               2) // A member may disperse.
            devices.push_back(gpu);
        else
            warnings.push(describeLackOfRoom(*gpu));
    }
    return devices.empty() ? std::vector{&requireDevice("cpu")} : devices;
}

void MemberWorkers::work(const Device& device, FirstLoad& firstLoad) {
    device.adoptThread();
    MemberRunner runner(*m_model.baseModel, m_layers, device, firstLoad);
    for (RunControl::Permit permit{}; (permit = m_context.control.await()) != RunControl::Permit::Stop;) {
        const std::optional<int> member = m_queue.take();
        const auto prepare = [&](const Placement& placement) {
            return prepareWave(m_model.scenarioOf(member.value()), m_model.baseModel.get(), placement);
        };
        const std::optional<MemberOutcome> outcome =
            member ? runner.run(*member, prepare, m_context, permit) : std::nullopt;
        if (!outcome)
            return;
        m_queue.deliver(*outcome);
    }
}

MemberWorkers::MemberWorkers(const EnsembleModel& model, const std::vector<const Device*>& devices, int perDevice,
                             MemberQueue& queue, RunContext& context)
    : m_model(model), m_queue(queue), m_context(context), m_layers(stillLayers(*model.baseModel)) {
    const auto isHere = [](const Device* device) { return hostOf(device->info().id).empty(); };
    const std::size_t here = std::max<std::size_t>(std::ranges::count_if(devices, isHere), 1);
    for (const Device* device : devices) {
        const std::size_t workers = !isHere(device) ? 1
                                    : perDevice > 0 ? perDevice
                                                    : usualWorkers(*model.baseModel, *device, here);
        const auto task = [=, this, threads = hostThreads() / (workers * here),
                           &firstLoad = m_firstLoads.emplace_back()] {
            try {
                useHostThreads(threads);
                if (isHere(device))
                    work(*device, firstLoad);
                else
                    runMembersOnHost(m_model, device->info().id, perDevice, m_queue, m_context);
            } catch (const std::exception& error) {
                const bool memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
                m_failure.set(memory ? "There is not enough memory for the ensemble." : error.what());
                m_context.control.stop();
            }
            --m_working;
        };
        for (std::size_t worker = 0; worker < workers; ++worker) {
            ++m_working;
            try {
                m_threads.emplace_back(task);
            } catch (const std::exception&) {
                m_context.control.stop(); // The destructor, which would end the others, is not called.
                throw;
            }
        }
    }
}

MemberWorkers::~MemberWorkers() {
    if (working())
        m_context.control.stop();
}

} // namespace lamina
