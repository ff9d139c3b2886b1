#pragma once

#include "core/io/image/picture.h"
#include "core/session/net/model.h"

#include <span>

namespace lamina {

enum class InputKind { Image, Video, Tensor, Camera };

struct InputFile {
    std::filesystem::path file;
    std::string name; ///< The file's name, or its path from the folder that it was found in.
    InputKind kind = InputKind::Image;
};

/// In lower case, with the dot.
std::span<const std::string_view> extensionsOf(InputKind kind);

/// By the file's extension, or its being a camera; nothing for one that is not a network's input.
std::optional<InputKind> inputKind(const std::filesystem::path& file);

/// The files in the order in which a run takes them. A folder gives its images and videos, those of its subfolders
/// and linked folders too, in natural order (2 before 10); or its tensors if it has none. Throws InputError for a
/// missing path or a folder with nothing to run.
std::vector<InputFile> listInputs(std::span<const std::filesystem::path> paths);

/// A camera is always a run's only input.
bool hasCamera(std::span<const std::filesystem::path> paths);

/// An image or a video's first sound frame, whole. Any thread. Throws InputError.
Picture originalPicture(const std::filesystem::path& file);

/// Of an image or a video's first sound frame. Throws InputError.
ImageSize imageSizeOf(const std::filesystem::path& file);

/// An image or a video's first sound frame, shrunk to fit a square of `side` pixels. Empty for a tensor.
/// Any thread. Throws InputError if the file cannot be read.
Picture thumbnail(const std::filesystem::path& file, int side);

/// The tensor that a run would make of a file (a video's first frame).
/// Any thread. Throws InputError.
Tensor inputTensor(const NetModel& model, const std::filesystem::path& file, const Preprocessing& preprocessing);

/// That tensor with the normalisation undone: what the network sees. Empty if it is not an image.
Picture previewInput(const NetModel& model, const std::filesystem::path& file, const Preprocessing& preprocessing);

} // namespace lamina
