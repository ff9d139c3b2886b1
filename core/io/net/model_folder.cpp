#include "core/io/net/model_folder.h"

#include "core/io/file/files.h"
#include "core/io/net/hub_files.h"
#include "core/io/net/onnx_reader.h"
#include "kernels/api/error.h"

#include <fmt/format.h>

#include <algorithm>

namespace lamina::io {
namespace {

namespace fs = std::filesystem;

constexpr std::array settingsFiles{"config.json", "preprocessor_config.json", "processor_config.json"};

/// Empty if there is none. A link must lead to the model's own files.
fs::path settingsBeside(const fs::path& model, const char* name) {
    std::error_code error;
    const fs::path folder = fs::absolute(model).lexically_normal().parent_path();
    for (const fs::path& file : {folder / name, folder.filename() == "onnx" ? folder.parent_path() / name : fs::path()})
        if (fs::is_regular_file(file, error) && (!fs::is_symlink(file, error) || liesWithModel(file, model)))
            return file;
    return {};
}

/// The recipe of the files, with their class names and notes put in `own`.
std::optional<Recipe> readNeighbours(const fs::path& model, OwnSettings& own) {
    HubConfig config;
    std::optional<Recipe> recipe;
    for (const std::string_view name : settingsFiles) {
        const fs::path file = recipe ? fs::path() : settingsBeside(model, name.data());
        if (file.empty())
            continue;
        own.files.push_back(file);
        try {
            const std::string text = readFile(file);
            if (name == "config.json") {
                config = parseHubConfig(text);
                recipe = config.recipe;
            } else if (name != "processor_config.json" || text.find("\"image_processor\"") != std::string::npos) {
                const auto type = config.task.find("model_type");
                recipe = transformersRecipe(text, type == config.task.end() ? "" : type->second);
            }
            own.origin = recipe ? name : "";
        } catch (const InputError& error) {
            own.warnings.push_back(fmt::format("{} is not used. {}", file.string(), error.what()));
        }
    }
    own.notes.task.merge(config.task);
    own.configLabels = std::move(config.labels);
    own.channels = config.channels;
    return recipe;
}

} // namespace

std::optional<std::string> chooseOnnx(const std::vector<std::string>& files, const std::string& folderName) {
    std::vector<std::string> models;
    std::ranges::copy_if(files, std::back_inserter(models),
                         [](const auto& file) { return extensionOf(file) == ".onnx"; });
    // The last three are the halves that see, of models that come in parts.
    for (const std::string_view stem : {"model", folderName.c_str(), "vision_model", "vision_encoder", "encoder_model"})
        for (const std::string_view folder : {"onnx/", ""})
            if (std::string name = fmt::format("{}{}.onnx", folder, stem); std::ranges::count(models, name) > 0)
                return name;
    if (models.size() > 1)
        throw InputError(fmt::format("It has several ONNX files: {}.", fmt::join(models, ", ")));
    return models.empty() ? std::nullopt : std::optional(models.front());
}

std::vector<std::string> onnxFilesIn(const fs::path& folder) {
    std::vector<std::string> files;
    std::error_code error;
    for (const fs::path& place : {fs::path(), fs::path("onnx")})
        for (const fs::path& file : fs::directory_iterator(folder / place, error))
            if (extensionOf(file) == ".onnx" && !file.filename().string().starts_with('.'))
                files.push_back(place / file.filename());
    std::ranges::sort(files);
    return files;
}

bool holdsModelSettings(const fs::path& folder) {
    std::error_code error;
    return std::ranges::any_of(settingsFiles, [&](const char* name) { return fs::exists(folder / name, error); });
}

fs::path modelFileOf(const fs::path& fileOrFolder) {
    std::error_code error;
    if (!fs::is_directory(fileOrFolder, error))
        return fileOrFolder;
    const fs::path folder = fs::weakly_canonical(fileOrFolder, error);
    try {
        if (const auto name = chooseOnnx(onnxFilesIn(folder), folder.filename()))
            return fileOrFolder / *name;
    } catch (const InputError& several) {
        throw InputError(fmt::format("{} is a folder. {} Name one.", fileOrFolder.string(), several.what()));
    }
    throw InputError(fmt::format(
        "{} is a folder with no ONNX file.{}", fileOrFolder.string(),
        holdsModelSettings(folder) ? fmt::format(" Convert it with: lamina-cli net fetch {} --convert", folder.string())
                                   : ""));
}

OwnSettings readOwnSettings(const fs::path& file, const net::Model& model) {
    OwnSettings own;
    std::optional<Recipe> recipe = readNeighbours(file, own);
    const bool openSize = !model.inputs.empty() && model.inputs[0].shape.size() == 4 && model.inputs[0].shape[2] < 0;
    if (std::optional<Recipe> exported = ultralyticsRecipe(model.metadata, openSize)) {
        recipe = std::move(exported);
        own.origin = "its metadata";
    }
    for (const char* key : {"task", "end2end", "kpt_shape", "head", "description"})
        if (const auto entry = model.metadata.find(key); entry != model.metadata.end())
            own.notes.task[key] = entry->second;
    if (recipe) {
        own.notes.preprocessing = recipe->preprocessing;
        own.notes.doubt = recipe->doubt;
    }
    if (readNotes(model.metadata, own.notes))
        own.origin = "its metadata";
    return own;
}

} // namespace lamina::io
