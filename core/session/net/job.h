#pragma once

#include "core/cluster/cluster.h"
#include "core/io/image/framing.h"
#include "core/io/image/picture.h"
#include "core/plan/prediction.h"
#include "core/run/job.h"
#include "core/run/mailbox.h"
#include "core/session/net/model.h"
#include "core/vision/findings.h"

#include <atomic>
#include <map>

namespace lamina {

/// What a run's folder gets, beside the files that list its results.
struct SavedFiles {
    bool tensors = true;    ///< `output_N.npy`.
    bool annotated = false; ///< Each image or video, with its results drawn on it.
    bool maps = false;      ///< Masks and depth, as images.
};

struct NetSettings {
    std::vector<std::filesystem::path> inputs; ///< Images, folders, videos or tensors.
    Placement placement;                       ///< Empty for all `auto`.
    Precision precision = Precision::Fp32;
    int batch = 1;
    Preprocessing preprocessing;
    std::filesystem::path outputFolder;   ///< Empty for none.
    std::vector<std::string> labels;      ///< Of the classes.
    bool watched = false;                 ///< Makes frames and per-layer times, from a sampled side run.
    bool repeat = false;                  ///< Goes round the inputs until stopped.
    std::optional<std::size_t> onlyFrame; ///< Runs just this frame or page: a result's `part`.
    std::vector<std::size_t> pinned;      ///< Layers, ascending, that the tuner must leave where they are placed.
    std::map<std::string, std::uint64_t> budgets; ///< The bytes that the tuner may use on a device.
    std::vector<std::string> boards;              ///< Modelled FPGA boards, as `--board` takes them.
    std::map<std::size_t, std::string> kernels;   ///< By layer, the kernel that it must use.
    ResultSettings results;
    SavedFiles saved;
    bool outlines = false;                 ///< Gives boxes their masks, as a run with a folder does anyway.
    bool compares = false;                 ///< Finds each embedding's nearest, likewise.
    std::optional<std::size_t> mostFrames; ///< Of each video, camera or file of pages.
    /// Tensor files that go to the model's inputs of these names with every item.
    std::map<std::string, std::filesystem::path> namedInputs;
    bool autoBatch = false; ///< With a `batch` of 1, lets a NetJob choose a larger one.
    HostLinks links;        ///< To plan for, in place of those that are measured.

    [[nodiscard]] bool choosesBatch() const { return autoBatch && batch == 1; }
};

/// Empty if that class has no name.
inline std::string labelOf(const std::vector<std::string>& labels, std::size_t index) {
    return index < labels.size() ? labels[index] : "";
}

struct ClassScore {
    std::size_t index = 0;
    float score = 0;       ///< As the model gives it.
    float probability = 0; ///< The score, or its softmax if the scores are not probabilities already.
};

/// The outcome for one image, video frame or tensor.
struct NetResult {
    std::size_t item = 0; ///< Its place among the run's inputs, with folders and videos unrolled.
    std::filesystem::path file;
    std::string name;
    std::size_t part = 0;        ///< Which frame of a video or row of a tensor, from 0.
    std::vector<ClassScore> top; ///< The best five, if the task is classes.
    std::string error;           ///< Why it could not be read; the run goes on without it.
    Framing framing;             ///< Where the image lay in the model's input.
    double framesPerSecond = 0;  ///< Of the video or camera that it is from.
    vision::Findings findings;
};

/// What the window shows of one item.
struct NetFrame {
    NetResult result;
    Picture seen; ///< The first input as the network sees it, with the normalisation undone. Empty if not an image.
    std::size_t layer = 0;
    Tensor features; ///< The watched layer's output, without the batch axis; channels first.
    std::vector<Tensor> outputs;
    Picture original;      ///< Of a frame or page. Empty for a still image, which is quickly read again.
    std::int64_t rows = 1; ///< Of a tensor that is a batch itself. The result is the first's.
    int coarseness = 1;    ///< So many of the features along each side share a value, to spare a slow link.
};

struct NetSummary {
    std::size_t items = 0; ///< Without the failures.
    std::size_t failures = 0;
    double itemsPerSecond = 0;       ///< Without compiling or pauses.
    Placement placement;             ///< With `auto` resolved.
    std::size_t batch = 1;           ///< The largest that was compiled.
    std::vector<std::size_t> byRank; ///< The items that each ran, at the end.
    /// Its latency leaves out time spent in queues. Its period includes reading the inputs, which the bottleneck then
    /// names. It has no stages until a batch has been through.
    Performance measured;
    ResultSettings applied; ///< With the model's defaults, and without the limits that it has no use for.
};

/// Runs a model over its inputs. A camera has no end, so stopping finishes its run. Every member but `run` is for the
/// viewer's thread.
class NetJob final : public Job {
public:
    /// Several ranks share the inputs of a run that does not repeat, and the leader has all the results.
    NetJob(std::shared_ptr<const NetModel> model, NetSettings settings, Cluster& cluster = soleProcess())
        : m_model(std::move(model)), m_settings(std::move(settings)), m_cluster(cluster) {}

    void run(RunContext& context) override;

    /// Chooses the layer whose maps the frames carry. While paused, nudge the control to get a new frame. After the
    /// end, run a job on just the item in view.
    void watch(std::size_t layer) { m_watchedLayer = layer; }

    Mailbox<NetFrame> frames; ///< The last item always gets one.
    Feed<NetResult> results;  ///< Each item once, in order, even when the run repeats.
    Latest<NetSummary> summary;
    Latest<std::vector<std::vector<vision::Neighbour>>> nearest; ///< By item, at the end of a run that compares.

private:
    std::shared_ptr<const NetModel> m_model;
    NetSettings m_settings;
    Cluster& m_cluster;
    std::atomic<std::size_t> m_watchedLayer = 0;
};

struct NetTiming {
    std::vector<double> seconds; ///< Of each batch, ascending.
    /// From one result to the next, where several stages or devices work on different batches at once.
    std::optional<double> periodSeconds;
    std::vector<Shape> inputShapes;
    Placement placement; ///< With `auto` resolved.
};

/// Times batches of sample input with the settings' placement, precision and batch. With `runs` 0, it chooses enough
/// to fill about two seconds.
NetTiming benchmarkModel(const NetModel& model, const NetSettings& settings, int runs = 0);

} // namespace lamina
