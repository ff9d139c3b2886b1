#pragma once

#include "core/net/model/task.h"
#include "core/plan/placement.h"
#include "core/session/net/inputs.h"
#include "ui/widgets/document.h"

#include <QStringList>

#include <map>

namespace lamina::ui {

struct OpenedProfile;

struct InputList {
    std::vector<std::filesystem::path> sources; ///< Files and folders that give exactly `files`.
    std::vector<InputFile> files;
};

/// What the user can change about a network's run, apart from the placement. Cheap to copy, for undo.
struct NetSetup {
    std::shared_ptr<const InputList> inputs = std::make_shared<InputList>();
    Precision precision = Precision::Fp32;
    int batch = 1;
    Preprocessing preprocessing;
    std::filesystem::path labelsFile; ///< Empty for the model's own labels.
    std::vector<std::string> labels;
    std::map<std::string, std::uint64_t> budgets; ///< The bytes that the tuner may use on a device.
    std::vector<std::string> boards;              ///< Modelled FPGA boards, as `--board` takes them.
    std::map<std::size_t, std::string> kernels;   ///< By layer, the kernel that it must use.
    ResultSettings results;
    std::map<std::string, std::filesystem::path> namedInputs;
    bool preprocessingFromPlan = false;
    bool autoBatch = true; ///< As in NetSettings.
    HostLinks links;       ///< Likewise.

    bool operator==(const NetSetup&) const = default;
};

/// What some files give a workspace.
struct NetOpening {
    std::shared_ptr<const NetModel> model; ///< Null if there is still none.
    NetSetup setup;
    Placement placement; ///< From a plan.
    std::vector<std::size_t> pinned;
    QString planFile;
    std::shared_ptr<const OpenedProfile> profile;
    QStringList warnings;
    Document document;         ///< The plan.
    io::FileVersions versions; ///< Of the model and the labels.
};

enum class NetFileRole { None, Model, Plan, Profile, Labels, Input };

/// A model's folder is one of inputs if it comes with `others` of which one is a model or a plan.
NetFileRole roleOf(const QString& file, const QStringList& others = {});

/// Adds `files` to what is open. A model or plan brings its own settings, and keeps the inputs unless others come
/// with it. Slow; any thread. Throws InputError.
NetOpening openNetFiles(const QStringList& files, NetOpening present);

} // namespace lamina::ui
