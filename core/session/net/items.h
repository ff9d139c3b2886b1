#pragma once

#include "core/net/runtime/pending_image.h"
#include "core/session/net/inputs.h"
#include "core/session/net/job.h"
#include "core/session/net/ports.h"

#include <condition_variable>
#include <deque>
#include <future>
#include <thread>

namespace lamina {

/// One image, page, video frame or set of tensors, ready for the network.
struct NetItem {
    NetResult result;           ///< Its name, and why it could not be read if so.
    std::vector<Tensor> inputs; ///< One for each of the model's.
    Picture picture;            ///< The image as it was read, if it is to be drawn on.
    bool fromImage = false;
    std::size_t fileIndex = 0;
    std::size_t lap = 0; ///< How often a repeating run has gone round.
    double fraction = 0; ///< Of the lap that is done with this item.
    std::size_t mainPort = 0;
    bool sizeVaries = false; ///< Whether another image may give inputs of other shapes.
    /// If a device is to prepare it. The main tensor then has only its shape.
    std::shared_ptr<net::PendingImage> image;
    std::size_t fileCount = 1;
    std::optional<std::size_t> expectedItems; ///< In a lap, if every file is like this one. Nothing for a camera.

    /// The image, or else the first input that the item's files give.
    [[nodiscard]] const Tensor& main() const { return inputs[mainPort]; }
    /// The same with its values, which may take making.
    [[nodiscard]] const Tensor& mainValues() const { return image ? image->onHost() : main(); }
};

/// Whether the first layer is on another machine.
bool sendsImages(const NetSettings& settings);

/// One of the settings' first images as another machine is sent it, of the median size. Null if they have none such.
std::shared_ptr<net::PendingImage> sampleSentImage(const NetModel& model, const NetSettings& settings);

/// Decodes a run's inputs ahead of it on threads of its own, holding a bounded number, and hands them out in order.
class ItemReader {
public:
    /// Given the index of the file that comes next in the list, chooses that or a later one.
    using Claim = std::function<std::size_t(std::size_t)>;

    /// Throws InputError for inputs that cannot suit the model whatever they hold. The arguments must outlive it.
    ItemReader(const NetModel& model, const NetSettings& settings, Claim claim = std::identity());
    ~ItemReader();

    /// One thread. Nothing after the last item.
    [[nodiscard]] std::optional<NetItem> next();
    /// That thread. Reads far enough ahead for such batches, and from now on leaves `images` to a device or not.
    void feed(std::size_t batch, bool images);
    /// Whether the input is a camera, whose frames are taken only as they are asked for.
    [[nodiscard]] bool live() const { return m_files.front().kind == InputKind::Camera; }

private:
    class Frames;
    /// Only a worker that opens an image finds that it has further pages. Those are read as they are asked for.
    struct Loaded {
        NetItem item;
        std::shared_ptr<Frames> rest;
    };
    using Task = std::packaged_task<Loaded()>;

    void work();
    void fill(NetItem& item, ImageInput::Made made, std::string jpeg = {}) const;
    [[nodiscard]] Task nextTask();
    [[nodiscard]] std::vector<Tensor> readTensors(std::size_t first) const;

    const NetModel& m_model;
    const NetSettings& m_settings;
    Claim m_claim;
    std::vector<InputFile> m_files;
    std::optional<ImageInput> m_imageInput;
    std::vector<std::optional<Tensor>> m_named;
    std::size_t m_filesPerItem = 1;
    std::shared_ptr<Frames> m_pages; ///< Of the image that `next` has reached.
    bool m_hasGiven = false;         ///< An item that could be read.
    std::size_t m_batch = 1;
    bool m_sendsImages; ///< To another machine, so that the fewest bytes count, and not the least work.
    std::size_t m_mostBytesAhead;
    double m_itemBytes = 0;                      ///< Of the largest of late.
    std::atomic<std::size_t> m_mostRawBytes = 0; ///< Of an image that is left to a device; zero if none is.

    std::mutex m_cursorMutex; ///< Guards the next three. Held while a video frame is decoded, which is serial.
    std::size_t m_file = 0;
    std::size_t m_lap = 0;
    std::unique_ptr<Frames> m_video;

    std::mutex m_queueMutex; ///< Guards the next five.
    std::deque<std::future<Loaded>> m_queue;
    std::size_t m_capacity = 2;
    bool m_full = false; ///< Until a quarter of the queue has been taken, since waking a worker takes long.
    bool m_exhausted = false;
    bool m_closing = false;
    std::condition_variable m_queueChanged;

    std::vector<std::jthread> m_workers;
};

} // namespace lamina
