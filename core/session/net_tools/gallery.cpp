#include "core/session/net_tools/gallery.h"

#include "core/io/file/download.h"
#include "core/io/file/files.h"
#include "core/io/file/output_file.h"
#include "core/io/file/pending_file.h"
#include "core/io/net/hub_files.h"
#include "core/io/net/model_folder.h"
#include "core/io/net/onnx_reader.h"
#include "core/io/net/onnx_writer.h"
#include "core/io/net/timm_resnet.h"
#include "core/session/checksum.h"
#include "core/session/net_tools/converter.h"
#include "kernels/api/error.h"
#include "kernels/host/host.h"

#include <fmt/format.h>

#include <algorithm>

namespace lamina {
namespace {

namespace fs = std::filesystem;

/// timm's repositories leave ImageNet's class names to the library. This one lists them, in the same order.
constexpr const char* imageNetLabelsRepository = "microsoft/resnet-50";
constexpr std::size_t imageNetClasses = 1000;

struct Stopped {};

std::string environment(const char* variable, const char* otherwise) {
    const char* value = std::getenv(variable);
    return value && *value ? value : otherwise;
}

std::string repositoryOf(std::string_view typed) {
    std::string_view name = typed.substr(0, typed.find_last_not_of("/ \t\r\n") + 1);
    for (const std::string_view prefix : {" ", "https://", "huggingface.co/", "hf-hub:", "hf_hub:"})
        while (name.starts_with(prefix))
            name.remove_prefix(prefix.size());
    for (const GalleryEntry& entry : galleryModels())
        if (const fs::path own = entry.name; own.filename() == name || own.stem() == name)
            return entry.name;
    const auto allowed = [](unsigned char letter) {
        return std::isalnum(letter) || std::string_view("-_./").find(letter) != std::string_view::npos;
    };
    if (std::ranges::count(name, '/') != 1 || !std::ranges::all_of(name, allowed) || name.find_first_of("./") == 0 ||
        name.find("/.") != std::string_view::npos)
        throw InputError(fmt::format("\"{}\" is not a model's name. Write it as owner/model, like {}.", typed,
                                     galleryModels().front().name));
    return std::string(name);
}

/// A path is told from `owner/model` by how it starts.
bool isLocalModel(std::string_view name) {
    return (name.starts_with('/') || name.starts_with('.')) && io::holdsModelSettings(name);
}

/// A folder's is another once its files change.
std::string cacheName(std::string_view name) {
    if (!isLocalModel(name))
        return repositoryOf(name);
    const fs::path folder = fs::canonical(name);
    std::set<std::string> versions{folder};
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error))
        if (entry.is_regular_file(error))
            versions.insert(fmt::format("{} {} {}", entry.path().string(), entry.file_size(error),
                                        entry.last_write_time(error).time_since_epoch().count()));
    return fmt::format(".local/{}-{}", folder.filename().string(), checksum(fmt::to_string(fmt::join(versions, "\n"))));
}

fs::path cachePath(const std::string& name) {
    return cacheFolder() / "models" / name / (fs::path(name).filename() += ".onnx");
}

/// The name must stay below the folder, since a repository chooses it.
fs::path placeFor(const fs::path& folder, const fs::path& name) {
    if (name.empty() || name.is_absolute() || std::ranges::count(name, "..") > 0)
        throw InputError(fmt::format("It names a file outside its folder: {}.", name.string()));
    io::makeFolder((folder / name).parent_path());
    return folder / name;
}

void copyFile(const fs::path& from, const fs::path& to) {
    io::writeAtomically(to, [&](const fs::path& partial) {
        if (std::error_code error; !fs::copy_file(from, partial, fs::copy_options::overwrite_existing, error))
            throw RunError(fmt::format("Cannot write {}: {}.", to.string(), error.message()));
        fs::permissions(partial, fs::perms::owner_write, fs::perm_options::add);
    });
}

/// The files of its external weights, by their paths from its folder.
std::set<fs::path> weightsOf(const fs::path& model) {
    std::set<fs::path> names;
    for (const fs::path& file : io::onnxDataFiles(model))
        names.insert(file.lexically_normal().lexically_relative(model.parent_path().lexically_normal()));
    return names;
}

/// Gathers a model in a folder that is removed unless it is committed.
class Fetch {
public:
    Fetch(const std::string& name, const fs::path& target, RunContext& context)
        : m_local(isLocalModel(name)), m_name(m_local ? fs::canonical(name).string() : repositoryOf(name)),
          m_target(target), m_context(context), m_work(io::partialName(target.parent_path() += ".download")),
          m_folder(m_work / "model"), m_model(m_folder / target.filename()) {
        io::makeFolder(m_folder);
    }
    Fetch(const Fetch&) = delete;

    ~Fetch() {
        std::error_code ignored;
        fs::remove_all(m_work, ignored);
    }

    void run(bool convert, std::atomic<bool>& needsConversion) try {
        m_context.progress.set({"Looking for " + m_name});
        const bool configured = get("config.json", m_folder);
        const io::HubConfig config = io::parseHubConfig(configured ? io::readFile(m_folder / "config.json") : "");
        if (!get("preprocessor_config.json", m_folder))
            get("processor_config.json", m_folder);
        if (!getOnnx() && !buildResNet(config)) {
            if (!configured)
                throw InputError(
                    "The hub has no such model, or it is not open to you. Check the name, or set HF_TOKEN.");
            needsConversion = !convert;
            if (!convert)
                throw InputError("It has no ONNX file. Add --convert to export one, with Python.");
            exportOnnx();
        }
        m_context.progress.set({"Storing " + m_name});
        addNotes(config);
        commit();
    } catch (const InputError& error) {
        throw InputError(fmt::format("Cannot fetch {}. {}", m_name, error.what()));
    }

private:
    /// False if the hub has no such thing, or keeps it from this user: it does not say which.
    bool download(const std::string& path, const fs::path& file) const {
        std::string hub = environment("HF_ENDPOINT", "https://huggingface.co");
        hub.erase(hub.find_last_not_of('/') + 1);
        const std::string url = hub + '/' + io::urlPath(path);
        const long status = io::download(url, environment("HF_TOKEN", ""), file, [&](double done, double total) {
            if (total > 1e6)
                m_context.progress.set(
                    {fmt::format("{}: {:.0f} of {:.0f} MB", m_name, done / 1e6, total / 1e6), done / total});
            return !m_context.control.stopRequested();
        });
        if (m_context.control.stopRequested())
            throw Stopped();
        if (status != 200 && status != 401 && status != 403 && status != 404)
            throw RunError(fmt::format("Cannot download {}: the server answered with status {}.", url, status));
        return status == 200;
    }

    bool getAs(const std::string& name, const fs::path& file) const {
        if (!m_local)
            return download(fmt::format("{}/resolve/main/{}", m_name, name), file);
        if (std::error_code error; !fs::is_regular_file(fs::path(m_name) / name, error))
            return false;
        copyFile(fs::path(m_name) / name, file);
        return true;
    }

    bool get(const std::string& name, const fs::path& folder) const { return getAs(name, placeFor(folder, name)); }

    void require(const std::string& name, const fs::path& file) const {
        if (!getAs(name, file))
            throw InputError(fmt::format("Its file {} is missing.", name));
    }

    /// The usual names come first, since a mirror may have no lists.
    bool getOnnx() const {
        std::string found;
        for (const std::string& name :
             {std::string("onnx/model.onnx"), std::string("model.onnx"), m_model.filename().string()})
            if (found.empty() && getAs(name, m_model))
                found = name;
        if (const fs::path list = m_work / "list.json";
            found.empty() && (m_local || download("api/models/" + m_name, list))) {
            found = io::chooseOnnx(m_local ? io::onnxFilesIn(m_name) : io::parseHubListing(io::readFile(list)),
                                   fs::path(m_name).filename())
                        .value_or("");
            if (!found.empty())
                require(found, m_model);
        }
        if (found.empty())
            return false;
        for (const fs::path& name : weightsOf(m_model))
            require(fs::path(found).parent_path() / name, placeFor(m_folder, name));
        return true;
    }

    bool buildResNet(const io::HubConfig& config) const {
        if (!io::isPlainResNet(config.timmArchitecture) || !get("model.safetensors", m_work))
            return false;
        io::writeOnnx(io::buildTimmResNet(io::parseSafetensors(io::readFile(m_work / "model.safetensors"))), m_model);
        return true;
    }

    /// Nothing else of the repository comes here, so none of its code can run.
    void getWeights(const fs::path& folder) const {
        for (const std::string name : {"model.safetensors", "pytorch_model.bin"}) {
            if (get(name, folder))
                return;
            if (!get(name + ".index.json", folder))
                continue;
            for (const std::string& part : io::parseHubListing(io::readFile(folder / (name + ".index.json")))) {
                if (io::extensionOf(part) != io::extensionOf(name))
                    throw InputError(fmt::format("It lists {} among its weights.", part));
                require(part, placeFor(folder, part));
            }
            return;
        }
        throw InputError("It has neither an ONNX file nor PyTorch's weights.");
    }

    void exportOnnx() const {
        const fs::path source = m_work / "source";
        const fs::path out = m_work / "exported";
        fs::copy(m_folder, source);
        getWeights(source);
        io::makeFolder(out);
        if (!convertModel(source, out, m_context))
            throw Stopped();
        const std::vector<std::string> files = io::onnxFilesIn(out);
        const std::optional<std::string> made = io::chooseOnnx(files, "model");
        if (!made)
            throw InputError("The exporter made no ONNX file.");
        if (files.size() > 1)
            m_context.warnings.push(fmt::format("{} has several parts. Only {} is kept.", m_name, *made));
        for (const fs::path& name : weightsOf(out / *made))
            fs::rename(out / name, placeFor(m_folder, name));
        fs::rename(out / *made, m_model);
    }

    /// In the file itself, so that a copy of it has them.
    void addNotes(const io::HubConfig& config) const {
        const net::Model model = io::readOnnx(m_model);
        io::OwnSettings own = io::readOwnSettings(m_model, model);
        std::vector<std::string>& labels = own.notes.labels = config.labels;
        if (const fs::path file = m_work / "labels.json";
            labels.empty() && config.classes == imageNetClasses && !m_local &&
            download(fmt::format("{}/resolve/main/config.json", imageNetLabelsRepository), file))
            labels = io::parseHubConfig(io::readFile(file)).labels;
        if (labels.empty() && config.classes > 0)
            m_context.warnings.push(fmt::format("No class names were found for {}.", m_name));
        if (own.origin.empty())
            own.warnings.push_back(fmt::format("{} does not say how to prepare its images. See its page.", m_name));
        if (!own.notes.doubt.empty())
            own.warnings.push_back(own.notes.doubt);
        for (std::string& warning : own.warnings)
            m_context.warnings.push(std::move(warning));
        std::map<std::string, std::string> notes{{"lamina.source", m_name}};
        io::storeNotes(own.notes, notes, !own.origin.empty());
        std::erase_if(notes, [&](const auto& note) { return model.metadata.contains(note.first); });
        io::appendOnnxMetadata(m_model, notes);
    }

    /// Another program may have fetched it meanwhile, or the user may have deleted just the ONNX file.
    void commit() const {
        const fs::path folder = m_target.parent_path();
        std::error_code error;
        if (!fs::exists(m_target, error))
            fs::rename(folder, m_work / "old", error);
        fs::rename(m_folder, folder, error);
        if (std::error_code ignored; error && !fs::exists(m_target, ignored))
            throw RunError(fmt::format("Cannot write {}: {}.", folder.string(), error.message()));
    }

    bool m_local;
    std::string m_name;
    fs::path m_target;
    RunContext& m_context;
    fs::path m_work;
    fs::path m_folder;
    fs::path m_model;
};

} // namespace

const std::vector<GalleryEntry>& galleryModels() {
    static const std::vector<GalleryEntry> entries{
        {"timm/resnet18.a1_in1k", "ResNet-18", "A small, quick ImageNet classifier (Apache-2.0)", 47},
        {"timm/resnet50.a1_in1k", "ResNet-50", "The usual ImageNet yardstick (Apache-2.0)", 102}};
    return entries;
}

std::optional<fs::path> cachedModel(std::string_view name) {
    const fs::path file = cachePath(cacheName(name));
    std::error_code error;
    // Lamina used to keep a model as one file, and plans name it there.
    for (const fs::path& place : {file, fs::path(file.parent_path() += ".onnx")})
        if (fs::is_regular_file(place, error))
            return place;
    return std::nullopt;
}

void copyModel(const fs::path& cached, const fs::path& file) {
    const fs::path folder = fs::absolute(file).parent_path();
    const std::set<fs::path> weights = weightsOf(cached);
    for (const fs::path& name : weights)
        io::requireOwnOrAbsent(folder / name, [&](const fs::path& other) {
            return io::readFile(other) == io::readFile(cached.parent_path() / name);
        });
    for (const fs::path& name : weights)
        copyFile(cached.parent_path() / name, placeFor(folder, name));
    copyFile(cached, file);
}

void FetchJob::run(RunContext& context) try {
    std::optional<fs::path> model = cachedModel(m_name);
    if (!model) {
        model = cachePath(cacheName(m_name));
        const fs::path owner = model->parent_path().parent_path();
        io::makeFolder(owner);
        io::removeAbandoned(owner);
        Fetch(m_name, *model, context).run(m_convert, needsConversion);
    }
    file.set(*model);
} catch (const Stopped&) { // The control says so already.
}

} // namespace lamina
