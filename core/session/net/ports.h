#pragma once

// What a model's inputs can take.

#include "core/io/image/tensor.h"
#include "core/session/net/model.h"

namespace lamina {

/// Throws InputError, which starts with `subject`, if the input is of an integer type that cannot hold these values.
void requireValuesFit(const NetModel& model, std::size_t input, const Tensor& tensor, std::string_view subject);

/// Makes a model's one input from images.
class ImageInput {
public:
    /// Throws InputError if the model does not take one image, or not the values that the preprocessing gives.
    ImageInput(const NetModel& model, const Preprocessing& preprocessing);

    /// Any thread. For an input of an integer type, the values are rounded.
    [[nodiscard]] io::FramedTensor toTensor(const io::Image& image) const;

private:
    io::ImageLayout m_layout;
    Preprocessing m_preprocessing;
    std::optional<std::pair<float, float>> m_wholeRange;
};

} // namespace lamina
