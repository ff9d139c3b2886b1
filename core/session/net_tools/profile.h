#pragma once

#include "core/plan/tuner.h"
#include "core/session/net/job.h"

namespace lamina {

namespace net {
struct Lowered;
}

// All of these take their input shapes from the settings' batch and first readable input, or from the model where
// there is none. They may read files and take seconds, and throw InputError.

/// The devices of this machine, and of the hosts that are connected, that are worth profiling: all that run networks,
/// but `ref` and emulators.
std::vector<std::string> profilableDevices();

/// On this machine, and with no cache. Throws Cancelled if the control says stop.
DeviceProfile measureDevice(const net::Lowered& lowered, std::span<const Tensor> inputs, const Device& device,
                            Precision precision, RunContext& context);

/// The settings' pins and budgets, for `devices`.
TuneRequest tuneRequest(const NetSettings& settings, std::vector<std::string> devices, Objective objective);

/// Times every layer and link of some devices. What is in the cache is not measured again, unless `fresh`.
/// The settings' modelled boards come first in its profile, whether they are named or not. A model that needs
/// ONNX Runtime is always timed on that too.
class ProfileJob final : public Job {
public:
    /// `devices` are as in TuneRequest.
    ProfileJob(std::shared_ptr<const NetModel> model, NetSettings settings, std::vector<std::string> devices,
               bool fresh = false)
        : m_model(std::move(model)), m_settings(std::move(settings)), m_devices(std::move(devices)), m_fresh(fresh) {}

    void run(RunContext& context) override;

    Latest<Profile> profile; ///< Grows with each device.

private:
    std::shared_ptr<const NetModel> m_model;
    NetSettings m_settings;
    std::vector<std::string> m_devices;
    bool m_fresh;
};

/// All that the cache holds for this machine's devices, in any precision. It may hold none.
Profile cachedProfile(const NetModel& model, const NetSettings& settings);

void saveProfile(const Profile& profile, const NetModel& model, const std::filesystem::path& file);
/// Throws InputError if it is not a profile of this model.
Profile openProfile(const std::filesystem::path& file, const NetModel& model);
/// True for a JSON file that holds a profile rather than labels.
bool isProfile(const std::filesystem::path& file);

/// For the profile's own input shapes, and the settings' precision, links and modelled boards.
std::shared_ptr<const PipelineModel> makePredictor(const NetModel& model, const NetSettings& settings, Profile profile);

/// Runs the settings' placement on one batch over and over, with no decoding in the way: first one batch at a time
/// for the latency, then with the pipeline full for the period.
class MeasureJob final : public Job {
public:
    MeasureJob(std::shared_ptr<const NetModel> model, NetSettings settings, double seconds = 2)
        : m_model(std::move(model)), m_settings(std::move(settings)), m_seconds(seconds) {}

    void run(RunContext& context) override;

    Latest<Performance> measured; ///< Empty if it was stopped.

private:
    std::shared_ptr<const NetModel> m_model;
    NetSettings m_settings;
    double m_seconds;
};

} // namespace lamina
