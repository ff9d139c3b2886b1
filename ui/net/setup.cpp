#include "ui/net/setup.h"

#include "core/io/net/model_folder.h"
#include "core/session/net/plan.h"
#include "core/session/net/presets.h"
#include "core/session/net_tools/profile.h"
#include "kernels/api/error.h"
#include "ui/net/preprocessing_question.h"
#include "ui/net/tuning/profiler.h"
#include "ui/widgets/text.h"

#include <QFileInfo>

#include <set>

namespace lamina::ui {
namespace {

std::shared_ptr<const InputList> withInputs(InputList list, const std::vector<std::filesystem::path>& sources) {
    if (hasCamera(sources)) // It takes the place of other inputs, and they take its.
        return std::make_shared<InputList>(InputList{sources, listInputs(sources)});
    if (!list.files.empty() && list.files[0].kind == InputKind::Camera)
        list = {};
    std::set<std::filesystem::path> known;
    for (const InputFile& input : list.files)
        known.insert(input.file);
    for (const std::filesystem::path& source : sources) {
        std::vector<InputFile> files = listInputs({&source, 1});
        if (std::erase_if(files, [&](const InputFile& input) { return known.contains(input.file); }) == 0)
            list.sources.push_back(source);
        else
            std::ranges::transform(files, std::back_inserter(list.sources), &InputFile::file);
        std::ranges::move(files, std::back_inserter(list.files));
    }
    return std::make_shared<InputList>(std::move(list));
}

NetOpening openModelOrPlan(const QString& file, const InputList& inputs) {
    const bool isPlan = roleOf(file) == NetFileRole::Plan;
    Document document({isPlan ? toPath(file) : std::filesystem::path()});
    io::FileVersions versions;
    const std::filesystem::path path = io::modelFileOf(toPath(file));
    if (!isPlan)
        versions.note(path);
    const NetPlan plan = openPlan(path, [&](NetSettings& settings) { settings.inputs = inputs.sources; });
    for (const std::filesystem::path& beside : plan.model->settingsFiles)
        versions.note(beside);
    versions.note(plan.model->file);
    for (const std::string& weights : plan.model->source->weightFiles)
        versions.note(weights);
    const NetSettings& settings = plan.settings;
    NetOpening opening{plan.model,
                       {.precision = settings.precision,
                        .batch = settings.batch,
                        .preprocessing = settings.preprocessing,
                        .labelsFile = settings.labels == plan.model->labels ? "" : toPath(file),
                        .labels = settings.labels,
                        .budgets = settings.budgets,
                        .boards = settings.boards,
                        .kernels = settings.kernels,
                        .results = settings.results,
                        .namedInputs = settings.namedInputs,
                        .preprocessingFromPlan = plan.statesPreprocessing,
                        .autoBatch = settings.autoBatch,
                        .links = settings.links},
                       settings.placement,
                       settings.pinned,
                       isPlan ? file : QString()};
    if (const std::string preset = answeredPreset(plan.model->file);
        !preset.empty() && !plan.statesPreprocessing && plan.model->preprocessingOrigin.empty())
        applyPreset(opening.setup.preprocessing, presetNamed(preset));
    opening.document = std::move(document);
    opening.versions = std::move(versions);
    opening.warnings = toQStrings(plan.warnings);
    return opening;
}

} // namespace

NetFileRole roleOf(const QString& file, const QStringList& others) {
    const QFileInfo info(file);
    const QString suffix = info.suffix().toLower();
    const auto isModelFile = [](const QString& other) {
        return !QFileInfo(other).isDir() && (roleOf(other) == NetFileRole::Model || roleOf(other) == NetFileRole::Plan);
    };
    if (info.isDir() && isModelFolder(toPath(file)) && std::ranges::none_of(others, isModelFile))
        return NetFileRole::Model;
    if (info.isDir() || inputKind(toPath(file)))
        return NetFileRole::Input;
    if (suffix == "onnx")
        return NetFileRole::Model;
    if (isNetPlan(toPath(file)))
        return NetFileRole::Plan;
    if (suffix == "json" && isProfile(toPath(file)))
        return NetFileRole::Profile;
    if (hasLabelsExtension(toPath(file)))
        return NetFileRole::Labels;
    return NetFileRole::None;
}

NetOpening openNetFiles(const QStringList& files, NetOpening present) {
    QStringList models;
    std::vector<std::filesystem::path> sources;
    std::filesystem::path labelsFile;
    QString profileFile;
    for (const QString& file : files) {
        switch (roleOf(file, files)) {
        case NetFileRole::Model:
        case NetFileRole::Plan: models << file; break;
        case NetFileRole::Profile: profileFile = file; break;
        case NetFileRole::Labels: labelsFile = toPath(file); break;
        case NetFileRole::Input: sources.push_back(toPath(file)); break;
        case NetFileRole::None:
            throw InputError(toPath(file).filename().string() +
                             " is not a model, plan, profile, image, video, tensor or list of labels.");
        }
    }
    if (models.size() > 1)
        throw InputError("Open one model or plan at a time.");
    NetOpening opening = present;
    std::shared_ptr<const InputList> inputs = present.setup.inputs;
    if (!sources.empty())
        inputs = withInputs(models.isEmpty() ? *inputs : InputList(), sources);
    if (!models.isEmpty())
        opening = openModelOrPlan(models.front(), *inputs);
    opening.setup.inputs = inputs;
    if (!labelsFile.empty()) {
        if (!opening.model)
            throw InputError("Open the model before its labels.");
        opening.versions.note(labelsFile);
        opening.setup.labels = openLabels(labelsFile, *opening.model);
        opening.setup.labelsFile = labelsFile;
    }
    if (!profileFile.isEmpty()) {
        if (!opening.model)
            throw InputError("Open the model before its profile.");
        opening.profile = std::make_shared<OpenedProfile>(
            OpenedProfile{profileFile, openProfile(toPath(profileFile), *opening.model)});
    }
    return opening;
}

} // namespace lamina::ui
