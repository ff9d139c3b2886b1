#pragma once

#include "core/io/net/processors.h"
#include "core/net/model/model.h"

namespace lamina::io {

/// What the `config.json` of a Hugging Face repository says about its model.
struct HubConfig {
    std::string timmArchitecture; ///< Empty unless the repository is timm's kind.
    std::optional<Recipe> recipe; ///< Only timm keeps it here.
    std::size_t classes = 0;      ///< Zero if not stated, like the channels.
    int channels = 0;
    std::vector<std::string> labels;
    std::map<std::string, std::string> task; ///< `architectures` (the first), `model_type` and `problem_type`.
};

/// The text may be empty. Throws InputError.
HubConfig parseHubConfig(std::string_view text);

/// The paths in the hub's description of a repository, or the files of an index of sharded weights. Throws InputError.
std::vector<std::string> parseHubListing(std::string_view text);

/// The tensors of a safetensors file, by name. Throws InputError.
std::map<std::string, net::Constant> parseSafetensors(std::string_view content);

} // namespace lamina::io
