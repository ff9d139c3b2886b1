#pragma once

// Lamina's public interface: `find_package(Lamina)`, and link `Lamina::core`. What is here stays in later releases.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace lamina::api {

/// Its message is for the user, and names the cause.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A file, setting or placement that cannot be used.
class InputError : public Error {
public:
    using Error::Error;
};

/// A failure on good input: a driver's error, no memory, a full disk, a wave that diverges.
class RunError : public Error {
public:
    using Error::Error;
};

/// As `1.2.3`.
[[nodiscard]] std::string version();

struct Device {
    std::string id; ///< As a placement takes it: `cpu`, `cuda:0`.
    std::string name;
    bool usable = false;
    std::string reason; ///< Why it is not usable.
};

/// The first call starts the drivers, which can take a second.
[[nodiscard]] std::vector<Device> devices();

/// Connects to a machine over ssh, with a login that needs no password, and gives its devices: `cuda:0@gpubox`. Plans
/// may then use that host, as they may one that the user has added or that `place` has named. `program` is where
/// `lamina-cli` is there, if not on the PATH.
std::vector<Device> connect(const std::string& host, const std::string& program = {});

/// The most threads that compute on the processor, for all that is compiled or run from now on. Zero stands for the
/// default, which is OMP_NUM_THREADS or else one for each processor. Throws InputError if it is negative.
void setThreads(int count);
[[nodiscard]] int threads();

struct Progress {
    std::string text;
    double fraction = -1; ///< From 0 to 1; negative while the end is not known.
};

/// Called on the caller's own thread, up to 50 times a second and once at the end. Returning false cancels the run.
/// So does an exception, which then reaches the caller.
using Watcher = std::function<bool(const Progress&)>;

/// Row-major. Values are floats whatever type the model declares.
struct Tensor {
    std::vector<std::int64_t> shape;
    std::vector<float> values;
};

struct ClassScore {
    std::size_t index = 0; ///< From 0.
    std::string label;     ///< Empty if the model has no class names.
    float probability = 0;
};

/// One image, video frame or tensor.
struct Item {
    std::filesystem::path file;
    std::string name;
    std::vector<ClassScore> top; ///< The best five, if the model is a classifier.
    std::string error;           ///< Why it could not be read. The run goes on without it.
};

struct NetworkResult {
    bool finished = false;   ///< False if it was cancelled.
    std::vector<Item> items; ///< In the order of the inputs.
    std::vector<std::string> warnings;
};

/// In pixels of the original image.
struct Box {
    std::size_t index = 0; ///< Of its class.
    std::string label;
    float score = 0;
    float x = 0; ///< Of the left edge.
    float y = 0; ///< Of the top edge.
    float width = 0;
    float height = 0;
    std::vector<float> corners;   ///< Of an oriented box: x and y for each of four.
    std::vector<float> keypoints; ///< x, y and score for each.
    std::string mask;             ///< COCO's compressed run lengths, if the task is masks.
};

struct ClassShare {
    std::size_t index = 0;
    std::string label;
    double fraction = 0; ///< Of the image.
};

struct DepthRange {
    float low = 0;
    float high = 0;
    bool inMetres = false; ///< Otherwise it is relative.
};

/// An item, with what its task gives.
struct Findings {
    Item item;
    int width = 0; ///< Of the image.
    int height = 0;
    std::vector<Box> boxes;         ///< The best first.
    std::vector<ClassShare> shares; ///< Of a class for each pixel, the largest first.
    std::optional<DepthRange> depth;
    std::vector<float> embedding;
};

struct Analysis {
    bool finished = false; ///< False if it was cancelled.
    std::string task;      ///< As `--task` names it.
    std::vector<Findings> items;
    std::vector<std::string> warnings;
};

/// An ONNX model and how to run it. One thread at a time.
class Network {
public:
    /// An ONNX file or a folder that has one; or a plan, which also sets precision, preprocessing, class names and
    /// kernels.
    explicit Network(const std::filesystem::path& modelOrPlan);
    Network(Network&&) noexcept;
    Network& operator=(Network&&) noexcept;
    ~Network();

    /// Rules as `--place` takes them: `{"cpu=1-4", "cuda:0/fp16=5-"}`. They replace all earlier ones.
    void place(const std::vector<std::string>& rules);
    /// How many inputs of `runFiles` go through at once. Without it, or a plan that says, each run chooses.
    void setBatch(int batch);
    /// How images are prepared, as `--preset` takes it: `imagenet`.
    void setPreset(const std::string& name);
    /// As `--task` takes it: `boxes`. With an empty name, it is inferred.
    void setTask(const std::string& name);
    /// As `--min-score` and `--max-overlap`. One that is absent is the default of the model's makers.
    void setThresholds(std::optional<double> minScore, std::optional<double> maxOverlap = std::nullopt);
    /// The size that images are brought to, where the model leaves it open. An extent of 0 follows the image.
    void setSize(int width, int height);
    /// A `.npy` or `.pb` file for the model's input of this name, which `runFiles` gives it with every item.
    void setInput(const std::string& name, const std::filesystem::path& tensor);

    /// Negative where the model leaves an extent open.
    [[nodiscard]] std::vector<std::vector<std::int64_t>> inputShapes() const;

    /// A tensor for each of the model's inputs gives one for each of its outputs. The model is compiled at the first
    /// call, and again when the shapes or the placement change.
    [[nodiscard]] std::vector<Tensor> run(const std::vector<Tensor>& inputs);

    /// Runs images, folders, videos or tensor files. A `folder` gets the files of `lamina-cli net run --out`, unless
    /// the run is cancelled.
    NetworkResult runFiles(const std::vector<std::filesystem::path>& inputs, const std::filesystem::path& folder = {},
                           const Watcher& watcher = {});
    /// The same, for a model of any task.
    Analysis analyseFiles(const std::vector<std::filesystem::path>& inputs, const std::filesystem::path& folder = {},
                          const Watcher& watcher = {});

private:
    struct State;
    std::unique_ptr<State> m_state;
};

struct Gauge {
    std::string name;
    std::optional<double> arrivalSeconds; ///< Absent if the wave has not come.
    std::optional<double> highestMetres;  ///< Absent if it has been dry throughout.
};

struct ScenarioResult {
    bool finished = false; ///< False if it was cancelled.
    std::vector<Gauge> gauges;
    std::vector<std::string> warnings;
    std::string report; ///< The text of `run.json`, which has all else.
};

/// A tsunami scenario. One thread at a time.
class Scenario {
public:
    /// A scenario file, or a COMCOT project's `comcot.ctl`. The files that it names are read by each run.
    explicit Scenario(const std::filesystem::path& file);
    Scenario(Scenario&&) noexcept;
    Scenario& operator=(Scenario&&) noexcept;
    ~Scenario();

    /// As Network::place.
    void place(const std::vector<std::string>& rules);

    /// A `folder` gets the files of `lamina-cli wave run --out`. A run that is cancelled leaves its results so far
    /// there, and a checkpoint, from which the next call goes on. Finished results of this scenario stay until the new
    /// run has finished too. Those of another scenario, finished or not, are an InputError.
    ScenarioResult run(const std::filesystem::path& folder = {}, const Watcher& watcher = {});
    /// Likewise, but a finished run is left alone. It is scored again if a gauge's record has changed.
    ScenarioResult resume(const std::filesystem::path& folder, const Watcher& watcher = {});
    /// Discards the folder's run, of whatever scenario, unless it is one that this same call left unfinished.
    ScenarioResult overwrite(const std::filesystem::path& folder, const Watcher& watcher = {});

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace lamina::api
