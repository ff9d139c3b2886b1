#include "core/session/net/items.h"

#include "core/io/file/files.h"
#include "kernels/api/error.h"
#include "kernels/host/free_memory.h"
#include "kernels/host/host.h"

#include <fmt/format.h>

#include <algorithm>

namespace lamina {
namespace {

constexpr std::size_t mostBytesAhead = 256 << 20;
constexpr std::size_t mostWorkers = 16;
/// Copying more to a device, which one thread does, takes longer than resizing it on many.
constexpr std::size_t mostPixelBytes = 2 << 20;
constexpr std::size_t mostJpegBytes = 32 << 20;

std::size_t bytesOf(const NetItem& item) {
    std::size_t bytes = 1 + item.picture.rgb.size();
    for (const Tensor& input : item.inputs)
        bytes += input.values.size() * sizeof(float);
    if (!item.image)
        return bytes;
    const auto& source = item.image->raw().source;
    const auto* scan = std::get_if<JpegScan>(&source);
    return bytes + item.image->sent().size() + (scan ? scan->bits : std::get<BytePixels>(source).bytes).size();
}

/// Loading an item whose file is bad gives the item with its error.
NetItem loaded(NetItem item, const auto& load) {
    try {
        load(item);
    } catch (const InputError& error) {
        item.result.error = error.what();
    }
    return item;
}

} // namespace

bool sendsImages(const NetSettings& settings) {
    return !settings.placement.empty() && isRemote(settings.placement.front());
}

std::shared_ptr<net::PendingImage> sampleSentImage(const NetModel& model, const NetSettings& settings) {
    constexpr std::size_t mostTried = 9;
    if (settings.inputs.empty())
        return nullptr;
    const NetSettings once{.inputs = settings.inputs,
                           .placement = {{{deviceAt("any", "host")}}},
                           .preprocessing = settings.preprocessing,
                           .onlyFrame = settings.onlyFrame,
                           .namedInputs = settings.namedInputs};
    ItemReader reader(model, once);
    std::vector<NetItem> items;
    for (std::size_t tried = 0; tried < mostTried; ++tried) {
        std::optional<NetItem> item = reader.next();
        if (!item || (items.empty() && !item->inputs.empty() && (!item->image || item->image->sent().empty())))
            break;
        // Made now, since that needs the reader.
        if (item->image && item->image->onHost().shape == (items.empty() ? *item : items.front()).main().shape)
            items.push_back(std::move(*item));
    }
    std::ranges::sort(items, {}, [](const NetItem& item) { return item.image->sent().size(); });
    return items.empty() ? nullptr : items[items.size() / 2].image;
}

/// The items of one image or video: one for each frame, damaged or not, or one that says why it has none.
class ItemReader::Frames {
public:
    Frames(const ItemReader& reader, NetItem first) : m_reader(reader), m_first(std::move(first)) {}

    /// Decodes a frame, and leaves to the task what any thread can do. Not valid after the last.
    Task next() {
        if (m_ended)
            return {};
        const NetSettings& settings = m_reader.m_settings;
        NetItem item = m_first;
        std::optional<io::Image> image;
        try {
            if (!advance())
                return {};
            describe(item);
            m_ended = settings.onlyFrame || !m_frames->isSequence() || ++m_taken == settings.mostFrames;
            if (!leaveScan(item))
                image = m_frames->decode();
        } catch (const InputError& error) {
            item.result.error = error.what();
        }
        const bool keeps = settings.saved.annotated || (settings.watched && image && m_frames->isSequence());
        return Task([&reader = m_reader, keeps, item = std::move(item), image = std::move(image)]() mutable {
            return Loaded{loaded(std::move(item), [&](NetItem& loading) {
                if (!image)
                    return;
                const ImageInput& input = *reader.m_imageInput;
                const std::size_t useful =
                    reader.m_sendsImages ? input.inputBytes({image->width, image->height}) : mostPixelBytes;
                if (const std::size_t most = std::min(reader.m_mostRawBytes.load(), useful); most == 0)
                    reader.fill(loading, input.make(*image));
                else
                    reader.fill(loading, input.leaveToDevice(keeps ? io::Image(*image) : std::move(*image), most));
                if (keeps)
                    loading.picture = io::wholePicture(std::move(*image));
                image.reset();
            })};
        });
    }

    [[nodiscard]] bool ended() const { return m_ended; }

private:
    bool advance() {
        m_ended = true;
        if (m_frames)
            return m_frames->advance();
        m_frames.emplace(m_first.result.file);
        const std::size_t first =
            m_frames->isSequence() && !m_reader.live() ? m_reader.m_settings.onlyFrame.value_or(0) : 0;
        // Seeking lands on the wrong frame in many containers.
        for (std::size_t frame = 0; frame <= first; ++frame)
            if (!m_frames->advance())
                throw InputError(fmt::format("{} has no frame {}.", m_first.result.file.string(), first));
        return true;
    }

    /// False if the host is to decode the frame.
    bool leaveScan(NetItem& item) const {
        const bool drawnOn = m_reader.m_settings.saved.annotated;
        std::optional<JpegScan> scan =
            drawnOn || m_frames->isSequence() ? std::nullopt : m_frames->scan(m_reader.m_mostRawBytes);
        if (!scan)
            return false;
        const ImageInput& input = *m_reader.m_imageInput;
        std::string jpeg = m_reader.m_sendsImages ? io::readFile(item.result.file) : "";
        if (!jpeg.empty() && jpeg.size() > input.inputBytes(io::uprightSize(scan->header)))
            return false;
        std::optional<ImageInput::Made> made = input.leaveToDevice(std::move(*scan));
        if (made)
            m_reader.fill(item, std::move(*made), std::move(jpeg));
        return made.has_value();
    }

    void describe(NetItem& item) const {
        if (!m_frames->isSequence())
            return;
        item.result.part = m_frames->index();
        item.result.framesPerSecond = m_frames->framesPerSecond();
        item.result.name += fmt::format(" [{}]", item.result.part);
        const NetSettings& settings = m_reader.m_settings;
        if (item.expectedItems && !settings.onlyFrame)
            *item.expectedItems *= std::min(m_frames->statedFrames(), settings.mostFrames.value_or(SIZE_MAX));
        const double within = static_cast<double>(item.result.part + 1) / static_cast<double>(m_frames->statedFrames());
        item.fraction -= std::max(1 - within, 0.0) / static_cast<double>(m_reader.m_files.size());
    }

    const ItemReader& m_reader;
    NetItem m_first;
    std::optional<io::FrameReader> m_frames;
    std::size_t m_taken = 0;
    bool m_ended = false;
};

ItemReader::ItemReader(const NetModel& model, const NetSettings& settings, Claim claim)
    : m_model(model), m_settings(settings), m_claim(std::move(claim)), m_files(listInputs(settings.inputs)),
      m_sendsImages(sendsImages(settings)), m_mostBytesAhead(mostBytesAhead) {
    if (model.inputs.empty())
        throw InputError("The model has no inputs.");
    if (m_files.empty())
        throw InputError("There is nothing to run the model on. Add images, a folder, a video or tensors.");
    const std::size_t tensors = std::ranges::count(m_files, InputKind::Tensor, &InputFile::kind);
    if (tensors > 0) {
        m_named = readNamedInputs(model, settings);
        m_filesPerItem = filesPerItem(model, settings, true);
        if (std::ranges::count(m_named, false, &std::optional<Tensor>::has_value) == 0)
            throw InputError("Every input of the model is given by name, which leaves none for the other files.");
    }
    if (tensors > 0 && tensors < m_files.size() && m_filesPerItem > 1)
        throw InputError(fmt::format("The model does not take one grey or colour image alone, but {}. Give the tensors "
                                     "that go with the images as --input NAME=FILE.npy.",
                                     model.describeInputs()));
    if (tensors < m_files.size())
        m_imageInput.emplace(model, settings).requireRunnable();
    if (m_sendsImages && m_imageInput && m_imageInput->port() == 0) // Even the first, which a slow link would feel.
        m_mostRawBytes = mostJpegBytes;
    if (m_files.size() % m_filesPerItem != 0)
        throw InputError(fmt::format("The model takes {} tensors at a time, not {}: {}.", m_filesPerItem,
                                     m_files.size(), model.describeInputs()));
    for (std::size_t count = std::clamp<std::size_t>(hostCores().size(), 1, mostWorkers); count > 0; --count)
        try {
            m_workers.emplace_back([this] { work(); });
        } catch (const std::exception&) {
            if (m_workers.empty()) // Those that have started will do, and nothing would end them.
                throw;
        }
}

ItemReader::~ItemReader() {
    const std::scoped_lock lock(m_queueMutex);
    m_closing = true;
    m_queueChanged.notify_all();
}

void ItemReader::feed(std::size_t batch, bool images) {
    constexpr std::size_t batchesHeld = 6; // Read ahead, gathered and in the pipeline.
    m_batch = batch;
    const std::size_t room = images ? hostMemoryRoom().freeBytes / 4 / batchesHeld : 0;
    m_mostRawBytes = std::min(room / batch, mostJpegBytes);
    m_mostBytesAhead = std::max(mostBytesAhead, std::min(room, 4 * mostBytesAhead));
}

void ItemReader::fill(NetItem& item, ImageInput::Made made, std::string jpeg) const {
    item.inputs = std::move(made.tensors);
    item.result.framing = made.framing;
    if (!made.raw)
        return;
    auto onHost = [this, shape = item.main().shape, index = item.fileIndex](const RawImage& raw) {
        if (const auto* pixels = std::get_if<BytePixels>(&raw.source))
            return Tensor{shape, io::valuesOf(*pixels, *raw.recipe)};
        // So rare that the file is read again, and not kept.
        const std::filesystem::path& file = m_files[index].file;
        io::FrameReader frames(file);
        Tensor row =
            frames.advance() ? std::move(m_imageInput->make(frames.decode()).tensors[m_imageInput->port()]) : Tensor();
        if (row.shape != shape)
            throw InputError(fmt::format("{} changed while it was read.", file.string()));
        return row;
    };
    Bytes sent = m_sendsImages ? m_imageInput->toSend(*made.raw, made.framing, std::move(jpeg)) : Bytes();
    item.image = std::make_shared<net::PendingImage>(std::move(*made.raw), std::move(onHost), std::move(sent));
}

std::optional<NetItem> ItemReader::next() {
    if (Task page = m_pages ? m_pages->next() : Task(); page.valid()) {
        page();
        return page.get_future().get().item;
    }
    m_pages.reset();
    std::unique_lock lock(m_queueMutex);
    m_queueChanged.wait(lock, [&] { return !m_queue.empty() || m_exhausted; });
    if (m_queue.empty())
        return std::nullopt;
    std::future<Loaded> pending = std::move(m_queue.front());
    m_queue.pop_front();
    lock.unlock();
    auto [item, rest] = pending.get();
    m_pages = std::move(rest);

    const auto bytes = static_cast<double>(bytesOf(item));
    m_itemBytes = std::max(bytes, 0.9 * m_itemBytes);
    lock.lock();
    if (!item.inputs.empty() && std::exchange(m_hasGiven, true)) // The first decides how the rest are to be read.
        m_capacity = std::clamp<std::size_t>(m_mostBytesAhead / static_cast<std::size_t>(m_itemBytes), 1,
                                             2 * (m_workers.size() + m_batch));
    if (m_full && m_queue.size() < m_capacity - m_capacity / 4) {
        m_full = false;
        lock.unlock();
        m_queueChanged.notify_all();
    }
    return std::move(item);
}

void ItemReader::work() {
    while (true) {
        std::unique_lock cursor(m_cursorMutex);
        std::unique_lock queue(m_queueMutex);
        m_full = m_queue.size() >= m_capacity;
        m_queueChanged.wait(queue, [&] { return !m_full || m_exhausted || m_closing; });
        if (m_exhausted || m_closing)
            return;
        queue.unlock();
        Task task;
        try {
            task = nextTask();
        } catch (const std::exception&) {
            task = Task([failure = std::current_exception()]() -> Loaded { std::rethrow_exception(failure); });
        }
        queue.lock();
        m_exhausted = !task.valid();
        if (task.valid())
            m_queue.push_back(task.get_future());
        queue.unlock();
        cursor.unlock();
        m_queueChanged.notify_all();
        if (task.valid())
            task();
    }
}

ItemReader::Task ItemReader::nextTask() {
    if (Task frame = m_video ? m_video->next() : Task(); frame.valid())
        return frame;
    m_video.reset();
    m_file = m_claim(m_file);
    if (m_file == m_files.size()) {
        if (!m_settings.repeat || live())
            return {};
        m_file = 0;
        ++m_lap;
    }
    const std::size_t index = std::exchange(m_file, m_file + m_filesPerItem);
    const InputFile& input = m_files[index];
    NetItem item{.result = NetResult{.file = input.file, .name = input.name},
                 .fromImage = input.kind != InputKind::Tensor,
                 .fileIndex = index,
                 .lap = m_lap,
                 .fraction = static_cast<double>(m_file) / static_cast<double>(m_files.size())};
    item.mainPort = item.fromImage
                        ? m_imageInput->port()
                        : std::ranges::find(m_named, false, &std::optional<Tensor>::has_value) - m_named.begin();
    item.fileCount = m_files.size();
    item.expectedItems = live() ? std::nullopt : std::optional(m_files.size() / m_filesPerItem);
    item.sizeVaries = item.fromImage && m_imageInput->sizeVaries();
    if (input.kind == InputKind::Tensor)
        return Task([this, item] {
            return Loaded{loaded(item, [&](NetItem& loading) { loading.inputs = readTensors(item.fileIndex); })};
        });
    if (input.kind == InputKind::Video) {
        m_video = std::make_unique<Frames>(*this, std::move(item));
        return m_video->next();
    }
    return Task([this, item = std::move(item)]() mutable {
        auto pages = std::make_shared<Frames>(*this, std::move(item));
        Task first = pages->next();
        first();
        return Loaded{first.get_future().get().item, pages->ended() ? nullptr : pages};
    });
}

std::vector<Tensor> ItemReader::readTensors(std::size_t first) const {
    std::vector<Tensor> tensors;
    for (std::size_t port = 0; port < m_model.inputs.size(); ++port) {
        if (m_named[port]) {
            tensors.push_back(*m_named[port]);
            continue;
        }
        const std::filesystem::path& file = m_files[first++].file;
        requireValuesFit(m_model, port, tensors.emplace_back(readTensor(file)), file.native());
    }
    return tensors;
}

} // namespace lamina
