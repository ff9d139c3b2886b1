#include "core/session/net_inputs.h"

#include "core/io/files.h"
#include "core/session/net_items.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace lamina {
namespace {

namespace fs = std::filesystem;

/// Sorts as people do: without regard to case, and runs of digits by their value.
std::string naturalKey(const std::string& name) {
    std::string key;
    for (std::size_t at = 0; at < name.size();) {
        const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
        if (digits > 0)
            key += fmt::format("{:0>24}", name.substr(at, digits));
        else
            key += name[at] == '/' ? '\1' : static_cast<char>(std::tolower(static_cast<unsigned char>(name[at])));
        at += std::max<std::size_t>(digits, 1);
    }
    return key + '\0' + name;
}

std::vector<InputFile> listFolder(const fs::path& folder) try {
    std::map<std::string, InputFile> pictures;
    std::map<std::string, InputFile> tensors;
    fs::recursive_directory_iterator walk(folder, fs::directory_options::skip_permission_denied);
    for (const fs::directory_entry& entry : walk) {
        const std::string name = entry.path().lexically_relative(folder);
        const std::optional<InputKind> kind = inputKind(entry.path());
        if (entry.path().filename().string().starts_with('.'))
            walk.disable_recursion_pending();
        else if (!kind || entry.is_directory())
            continue;
        else if (kind != InputKind::Tensor)
            pictures[naturalKey(name)] = {entry.path(), name, *kind};
        else if (!entry.path().filename().string().starts_with("output_")) // Ours, or those of an ONNX test set.
            tensors[naturalKey(name)] = {entry.path(), name, *kind};
    }
    std::vector<InputFile> files;
    for (auto& [key, file] : pictures.empty() ? tensors : pictures)
        files.push_back(std::move(file));
    if (files.empty())
        throw InputError(fmt::format("The folder {} holds no images, videos or tensors.", folder.string()));
    return files;
} catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("Cannot list {}: {}.", folder.string(), error.code().message()));
}

io::Image firstImage(const fs::path& file) {
    return inputKind(file) == InputKind::Video ? io::VideoReader(file).next().value() : io::readImage(file);
}

} // namespace

std::optional<InputKind> inputKind(const fs::path& file) {
    // HEIC and AVIF are listed so that, where OpenCV lacks them, they are reported and not passed over.
    static const std::set<std::string> images{".png", ".jpg",  ".jpeg", ".jpe",  ".jfif", ".bmp",
                                              ".tif", ".tiff", ".webp", ".jp2",  ".pbm",  ".pgm",
                                              ".ppm", ".pnm",  ".hdr",  ".heic", ".avif"};
    static const std::set<std::string> videos{".mp4", ".m4v",  ".mov", ".avi", ".mkv", ".webm",
                                              ".mpg", ".mpeg", ".wmv", ".ogv", ".gif"};
    const std::string extension = io::extensionOf(file);
    if (images.contains(extension))
        return InputKind::Image;
    if (videos.contains(extension))
        return InputKind::Video;
    if (extension == ".npy" || extension == ".pb")
        return InputKind::Tensor;
    return std::nullopt;
}

std::vector<InputFile> listInputs(std::span<const fs::path> paths) {
    std::vector<InputFile> files;
    for (const fs::path& path : paths) {
        std::error_code error;
        const fs::file_status status = fs::status(path, error);
        if (error)
            throw InputError(fmt::format("Cannot read {}: {}.", path.string(), error.message()));
        if (fs::is_directory(status))
            std::ranges::move(listFolder(path), std::back_inserter(files));
        else
            files.push_back({path, path.filename(), inputKind(path).value_or(InputKind::Image)});
    }
    return files;
}

Picture thumbnail(const fs::path& file, int side) {
    return inputKind(file) == InputKind::Tensor ? Picture() : io::toPicture(firstImage(file), side);
}

Tensor inputTensor(const NetModel& model, const fs::path& file, const Preprocessing& preprocessing) {
    if (inputKind(file) == InputKind::Tensor)
        return readTensor(file);
    return io::toTensor(firstImage(file), requireImageLayout(model, preprocessing), preprocessing);
}

Picture previewInput(const NetModel& model, const fs::path& file, const Preprocessing& preprocessing) {
    return io::toPicture(inputTensor(model, file, preprocessing), preprocessing);
}

} // namespace lamina
