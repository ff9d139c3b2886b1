#include "core/session/net/inputs.h"

#include "core/io/file/files.h"
#include "core/io/image/camera.h"
#include "core/session/net/ports.h"
#include "core/session/result_kinds.h"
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
    constexpr std::size_t width = 24;
    std::string key;
    key.reserve(2 * (name.size() + width));
    for (std::size_t at = 0; at < name.size();) {
        const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
        if (digits > 0)
            key.append(width - std::min(digits, width), '0').append(name, at, digits);
        else
            key += name[at] == '/' ? '\1' : static_cast<char>(std::tolower(static_cast<unsigned char>(name[at])));
        at += std::max<std::size_t>(digits, 1);
    }
    return std::move(key) + '\0' + name;
}

/// Follows links, and enters each folder once: by its own name if it lies in the tree, and else by the first link to
/// it.
class FolderListing {
public:
    explicit FolderListing(const fs::path& root) : m_root(root) {
        enter(root);
        while (!m_links.empty())
            if (const fs::path link = m_links.extract(m_links.begin()).mapped(); !leadsBackUp(link))
                enter(link);
    }

    [[nodiscard]] std::vector<InputFile> files() && {
        if (!m_pictures.empty())
            m_pictures.merge(m_unreadable);
        std::vector<InputFile> files;
        for (auto& [key, file] : !m_pictures.empty() ? m_pictures : !m_tensors.empty() ? m_tensors : m_unreadable)
            files.push_back(std::move(file));
        return files;
    }

private:
    /// To a folder that holds the link or the root, and so more than was asked for.
    [[nodiscard]] bool leadsBackUp(const fs::path& link) const {
        const fs::path target = fs::canonical(link);
        return std::ranges::any_of(std::array{m_root, link.parent_path()}, [&](const fs::path& folder) {
            const fs::path real = fs::canonical(folder);
            return std::ranges::mismatch(target, real).in1 == target.end();
        });
    }

    void enter(const fs::path& folder) {
        std::error_code error;
        const fs::directory_iterator entries(folder, error);
        if (error && folder == m_root)
            throw fs::filesystem_error("", error);
        if (error)
            add(m_unreadable, folder, InputKind::Image);
        else if (m_entered.insert(fs::canonical(folder)).second)
            for (const fs::directory_entry& entry : entries)
                if (!entry.path().filename().string().starts_with('.'))
                    visit(entry);
    }

    void visit(const fs::directory_entry& entry) {
        const fs::path& path = entry.path();
        const std::optional<InputKind> kind = inputKind(path);
        std::error_code error;
        if (kind == InputKind::Camera || holdsNetPictures(path))
            return;
        if (entry.is_directory(error) && entry.is_symlink(error))
            m_links[naturalKey(path)] = path;
        else if (entry.is_directory(error))
            enter(path);
        else if (kind && kind != InputKind::Tensor)
            add(m_pictures, path, *kind);
        else if (kind && !path.filename().string().starts_with("output_")) // Ours, or those of an ONNX test set.
            add(m_tensors, path, *kind);
        else if (!path.has_extension() && !entry.exists(error)) // A link, as to a disk that is not mounted.
            add(m_unreadable, path, InputKind::Image);
    }

    void add(std::map<std::string, InputFile>& files, const fs::path& file, InputKind kind) const {
        // Each path was made by adding to the root.
        const std::string& path = file.native();
        const std::string name = path.substr(path.find_first_not_of('/', m_root.native().size()));
        files.insert_or_assign(naturalKey(name), InputFile{file, name, kind});
    }

    fs::path m_root;
    std::set<fs::path> m_entered;
    std::map<std::string, fs::path> m_links; ///< To folders, yet to be followed.
    std::map<std::string, InputFile> m_pictures;
    std::map<std::string, InputFile> m_tensors;
    std::map<std::string, InputFile> m_unreadable; ///< Folders. They are listed so that the run reports them.
};

std::vector<InputFile> listFolder(const fs::path& folder) try {
    std::vector<InputFile> files = FolderListing(folder).files();
    if (files.empty())
        throw InputError(fmt::format("The folder {} holds no images, videos or tensors.", folder.string()));
    return files;
} catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("Cannot list {}: {}.", folder.string(), error.code().message()));
}

/// The first frame that is sound.
io::Image firstImage(const fs::path& file) {
    std::exception_ptr failure;
    for (io::FrameReader frames(file); frames.advance();) {
        try {
            return frames.decode();
        } catch (const InputError&) {
            failure = failure ? failure : std::current_exception();
        }
    }
    std::rethrow_exception(failure);
}

constexpr auto tensorExtensions = std::to_array<std::string_view>({".npy", ".pb"});

} // namespace

std::span<const std::string_view> extensionsOf(InputKind kind) {
    return kind == InputKind::Image   ? io::imageExtensions()
           : kind == InputKind::Video ? io::videoExtensions()
                                      : tensorExtensions;
}

std::optional<InputKind> inputKind(const fs::path& file) {
    const std::string extension = io::extensionOf(file);
    for (const InputKind kind : {InputKind::Image, InputKind::Video, InputKind::Tensor})
        if (std::ranges::count(extensionsOf(kind), extension) > 0)
            return kind;
    return io::isCamera(file) ? std::optional(InputKind::Camera) : std::nullopt;
}

bool hasCamera(std::span<const fs::path> paths) {
    return std::ranges::any_of(paths, [](const fs::path& path) { return inputKind(path) == InputKind::Camera; });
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
    if (files.size() > 1 && std::ranges::count(files, InputKind::Camera, &InputFile::kind) > 0)
        throw InputError("A camera has no end, so it must be the only input.");
    return files;
}

Picture originalPicture(const fs::path& file) {
    return io::wholePicture(firstImage(file));
}

ImageSize imageSizeOf(const fs::path& file) {
    const io::Image image = firstImage(file);
    return {image.width, image.height};
}

Picture thumbnail(const fs::path& file, int side) {
    return inputKind(file) == InputKind::Tensor ? Picture() : io::toPicture(firstImage(file), side);
}

Tensor inputTensor(const NetModel& model, const fs::path& file, const Preprocessing& preprocessing) {
    if (inputKind(file) == InputKind::Tensor)
        return readTensor(file);
    const ImageInput input(model, {.preprocessing = preprocessing});
    return std::move(input.make(firstImage(file)).tensors[input.port()]);
}

Picture previewInput(const NetModel& model, const fs::path& file, const Preprocessing& preprocessing) {
    return io::toPicture(inputTensor(model, file, preprocessing), preprocessing);
}

} // namespace lamina
