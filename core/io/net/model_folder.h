#pragma once

// A model as Hugging Face and Ultralytics ship it: an ONNX file, with what its metadata and neighbours say.

#include "core/io/net/preprocessing_text.h"
#include "core/net/model/model.h"

#include <filesystem>

namespace lamina::io {

/// Which of a folder's or a repository's files, given by their paths in it, is its model. Nothing if none is ONNX.
/// Throws InputError, listing them, if several are and none has a usual name.
std::optional<std::string> chooseOnnx(const std::vector<std::string>& files, const std::string& folderName);

/// The ONNX files in a folder and in its `onnx`, by their paths from it.
std::vector<std::string> onnxFilesIn(const std::filesystem::path& folder);

/// Whether it has a `config.json` or the like.
bool holdsModelSettings(const std::filesystem::path& folder);

/// A file as it is, or a folder's model. Throws InputError.
std::filesystem::path modelFileOf(const std::filesystem::path& fileOrFolder);

struct OwnSettings {
    ModelNotes notes;
    std::string origin; ///< What states the preprocessing: `its metadata`, or a file's name. Empty if nothing does.
    std::vector<std::string> warnings;
    std::vector<std::filesystem::path> files; ///< Those beside the model that were read.
    std::vector<std::string> configLabels;    ///< Of `config.json`, which may be another model's.
    int channels = 0;                         ///< Of its images, if `config.json` says.
};

/// Lamina's own metadata comes first, then Ultralytics's, then the files beside the model, or beside the folder `onnx`
/// that it is in. Such a file that cannot be read is a warning. Throws InputError for bad metadata of Lamina's.
OwnSettings readOwnSettings(const std::filesystem::path& file, const net::Model& model);

} // namespace lamina::io
