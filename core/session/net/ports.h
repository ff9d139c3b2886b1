#pragma once

// What a model's inputs can take.

#include "core/io/image/tensor.h"
#include "core/session/net/job.h"
#include "core/session/net/sizes.h"

namespace lamina {

/// Throws InputError, which starts with `subject`, if the input is of an integer type that cannot hold these values.
void requireValuesFit(const NetModel& model, std::size_t input, const Tensor& tensor, std::string_view subject);

/// `.npy` or `.pb`. Throws InputError.
Tensor readTensor(const std::filesystem::path& file);

/// For each of the model's inputs, the tensor that the settings give it by name. Throws InputError.
std::vector<std::optional<Tensor>> readNamedInputs(const NetModel& model, const NetSettings& settings);

/// How many files in a row make one item, if they are of this kind.
std::size_t filesPerItem(const NetModel& model, const NetSettings& settings, bool tensors);

/// Whether any extent of an input is open, but for the batch.
bool leavesSizeOpen(const NetModel& model);

/// Whether they differ in an extent that both have.
bool contradicts(ImageSize one, ImageSize other);

/// Throws InputError if the layout fixes another.
void requireSizeSuits(const io::ImageLayout& layout, ImageSize size);

/// Its extents, with usual ones where they are open.
Shape usualShape(Shape shape, ChannelAxis channelAxis);

struct ImagePort {
    std::size_t index = 0;
    io::ImageLayout layout;
};

/// The input that gets the images, among those that are not `named`. Nothing if none can.
std::optional<ImagePort> findImagePort(const NetModel& model, ChannelAxis channelAxis,
                                       const std::map<std::string, std::filesystem::path>& named = {});

/// Whether the model has weights that were trained on pixels of some range, and nothing says which.
bool needsPreprocessingStated(const NetModel& model);

/// Makes a model's inputs from an image. Any thread.
class ImageInput {
public:
    struct Made {
        std::vector<Tensor> tensors; ///< One for each of the model's inputs.
        Framing framing;
        std::optional<RawImage> raw; ///< If a device is to make the image's tensor, which then has only its shape.
    };

    /// Throws InputError if the model takes no image, or not at the size that is set. The model must outlive it.
    ImageInput(const NetModel& model, const NetSettings& settings);

    /// Throws InputError if an input has no tensor, or the preprocessing gives a size or values that the model does not
    /// take.
    void requireRunnable() const;

    [[nodiscard]] std::size_t port() const { return m_port.index; }
    /// False if every image gives an input of the same size, whatever the model can take.
    [[nodiscard]] bool sizeVaries() const;
    /// With a batch of 1, unless the model fixes another.
    [[nodiscard]] std::vector<Shape> shapesFor(ImageSize image) const;
    /// The same for no image in particular.
    [[nodiscard]] std::vector<Shape> usualShapes() const;
    /// For an input of an integer type, the values are rounded. Throws InputError.
    [[nodiscard]] Made make(const io::Image& image) const;
    /// The same, for a device to finish if it can. An image of more than `mostBytes` is resized here.
    [[nodiscard]] Made leaveToDevice(io::Image image, std::size_t mostBytes) const;
    /// Nothing if the host must decode it.
    [[nodiscard]] std::optional<Made> leaveToDevice(JpegScan scan) const;
    /// What such an image takes once it is resized.
    [[nodiscard]] std::size_t inputBytes(ImageSize image) const;
    /// What another machine is sent for one that was left to a device: its JPEG file, or with none its pixels. Empty
    /// if that is better sent its values.
    [[nodiscard]] Bytes toSend(const RawImage& raw, const Framing& framing, std::string jpeg) const;

private:
    /// The layout of an image's input, and how it gets there.
    [[nodiscard]] std::pair<io::ImageLayout, Preprocessing> fitFor(ImageSize image) const;
    /// Null if a device cannot follow one.
    [[nodiscard]] std::shared_ptr<const io::FramedRecipe> recipeFor(ImageSize image) const;
    [[nodiscard]] Made withOtherInputs(Tensor pixels, const Framing& framing) const;
    [[nodiscard]] Made withOtherInputs(RawImage raw, const Framing& framing) const;
    [[nodiscard]] SizeSearch::Choice sizeFor(ImageSize image) const;
    [[nodiscard]] std::vector<Shape> shapesAt(ImageSize input) const;

    const NetModel& m_model;
    Preprocessing m_preprocessing;
    std::vector<std::optional<Tensor>> m_named;
    ImagePort m_port;
    SizeSearch m_search;
    mutable std::mutex m_recipesMutex;
    mutable std::map<std::pair<int, int>, std::shared_ptr<const io::FramedRecipe>> m_recipes; ///< By image size.
};

} // namespace lamina
