#pragma once

#include "core/net/model/preprocessing.h"

#include <map>
#include <string>
#include <vector>

namespace lamina::io {

struct PreprocessingField {
    enum class Kind { Number, Colours, Switch, Word };

    std::string key;
    std::string text;
    Kind kind;
};

/// The one spelling that flags, plans and a model's metadata share.
std::vector<PreprocessingField> toFields(const Preprocessing& preprocessing);

/// Numbers may be fractions such as `1/255`, and one number stands for all three colours. A rule for resizing gives way
/// to a size, and to a fit or crop fraction for a size that is stated. Throws InputError.
void setField(Preprocessing& preprocessing, std::string_view key, std::string_view text);

/// Stored fields, in the order of `toFields`. A full set from before there were sizes means that there is none. Throws
/// InputError.
void setFields(Preprocessing& preprocessing, const std::vector<PreprocessingField>& fields);

/// `640x480`, `?x48` or `auto`.
std::string sizeText(ImageSize size);

/// What Lamina keeps in an ONNX file's metadata, under keys that start with `lamina.`.
struct ModelNotes {
    Preprocessing preprocessing;
    std::vector<std::string> labels;
    std::map<std::string, std::string> task; ///< What its makers say of that, by their keys.
    std::string doubt;                       ///< About the preprocessing.
};

/// Changes what the metadata states, and says whether that includes any preprocessing. Throws InputError.
bool readNotes(const std::map<std::string, std::string>& metadata, ModelNotes& notes);
void storeNotes(const ModelNotes& notes, std::map<std::string, std::string>& metadata, bool withPreprocessing = true);

} // namespace lamina::io
