#include "core/io/net/onnx_reader.h"

#include "core/io/file/files.h"
#include "core/io/net/elements.h"
#include "core/io/net/onnx_writer.h"
#include "core/net/lowering/builder.h"
#include "kernels/api/error.h"
#include "kernels/host/free_memory.h"

#include <fmt/core.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <onnx_schema.pb.h>

#include <charconv>
#include <fstream>
#include <ranges>

namespace lamina::io {
namespace {

namespace fs = std::filesystem;
using net::ElementType;

struct Origin {
    fs::path file;
    bool onDisk;
    mutable std::set<std::string> weightFiles; ///< Read so far.
};

bool isDefaultDomain(const std::string& domain) {
    return domain.empty() || domain == "ai.onnx";
}

bool isInside(const fs::path& file, const fs::path& folder) {
    return *file.lexically_relative(folder).begin() != "..";
}

fs::path locateWeights(const std::string& location, const fs::path& model) {
    const fs::path folder = fs::canonical(fs::absolute(model).parent_path());
    fs::path file = folder / location;
    std::error_code error;
    if (!isInside(file.lexically_normal(), folder) || !liesWithModel(file, model))
        throw InputError(fmt::format("its data file, {}, is outside the model's folder", location));
    if (!fs::is_regular_file(file, error))
        throw InputError(fmt::format("its data file, {}, is missing. Keep it beside the model", location));
    return file;
}

std::uint64_t parseByteCount(const onnx::StringStringEntryProto& entry) {
    const std::string& text = entry.value();
    std::uint64_t count = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (error != std::errc() || end != text.data() + text.size())
        throw InputError(fmt::format("its {}, \"{}\", is not a byte count", entry.key(), text));
    return count;
}

/// `stated` is the length of a tensor that gives none. Without either, it takes the rest of the file.
std::string readExternalBytes(const onnx::TensorProto& proto, std::optional<std::uint64_t> stated,
                              const Origin& origin) {
    if (!origin.onDisk)
        throw InputError("its data is in a file of its own");
    std::string location;
    std::uint64_t offset = 0;
    for (const auto& entry : proto.external_data()) {
        if (entry.key() == "location")
            location = entry.value();
        else if (entry.key() == "offset")
            offset = parseByteCount(entry);
        else if (entry.key() == "length")
            stated = parseByteCount(entry);
    }
    const fs::path file = locateWeights(location, origin.file);
    origin.weightFiles.insert(file);
    const std::uint64_t size = fs::file_size(file);
    const std::uint64_t length = stated.value_or(size - std::min(offset, size));
    if (offset > size || length > size - offset)
        throw InputError(fmt::format("it needs {} bytes from offset {} of {}, which has only {}. The file is "
                                     "incomplete, or belongs to another model",
                                     length, offset, location, size));
    net::checkRoom(static_cast<double>(length));
    std::string bytes(length, '\0');
    std::ifstream stream(file, std::ios::binary);
    if (!stream.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), static_cast<std::streamsize>(length)))
        throw InputError(fmt::format("its data file, {}, cannot be read", location));
    return bytes;
}

/// The typed fields hold narrow elements, half-precision bits among them, in the low bytes of wider ones.
std::string packTypedData(const onnx::TensorProto& proto, std::size_t width) {
    std::string bytes;
    const auto pack = [&](const auto& field) {
        for (const auto& value : field)
            bytes.append(reinterpret_cast<const char*>(&value), std::min(width, sizeof value));
    };
    pack(proto.float_data());
    pack(proto.double_data());
    pack(proto.int32_data());
    pack(proto.int64_data());
    pack(proto.uint64_data());
    return bytes;
}

/// ONNX Runtime is given models as bytes, and would look for a tensor's file from the working folder.
void embedData(onnx::TensorProto& proto, const Origin& origin) try {
    if (proto.data_location() != onnx::TensorProto::EXTERNAL)
        return;
    proto.set_raw_data(readExternalBytes(proto, {}, origin));
    proto.clear_external_data();
    proto.clear_data_location();
} catch (const InputError& error) {
    throw InputError(
        fmt::format("Cannot read the tensor \"{}\" in {}: {}.", proto.name(), origin.file.string(), error.what()));
}

void embedData(onnx::SparseTensorProto& proto, const Origin& origin) {
    embedData(*proto.mutable_values(), origin);
    embedData(*proto.mutable_indices(), origin);
}

void embedData(onnx::AttributeProto& proto, const Origin& origin);

void embedData(onnx::NodeProto& proto, const Origin& origin) {
    for (onnx::AttributeProto& attribute : *proto.mutable_attribute())
        embedData(attribute, origin);
}

void embedData(onnx::GraphProto& proto, const Origin& origin) {
    const auto embed = [&](auto& part) { embedData(part, origin); };
    std::ranges::for_each(*proto.mutable_initializer(), embed);
    std::ranges::for_each(*proto.mutable_sparse_initializer(), embed);
    std::ranges::for_each(*proto.mutable_node(), embed);
}

void embedData(onnx::AttributeProto& proto, const Origin& origin) {
    const auto embed = [&](auto& part) { embedData(part, origin); };
    if (proto.has_t())
        embed(*proto.mutable_t());
    if (proto.has_sparse_tensor())
        embed(*proto.mutable_sparse_tensor());
    if (proto.has_g())
        embed(*proto.mutable_g());
    std::ranges::for_each(*proto.mutable_tensors(), embed);
    std::ranges::for_each(*proto.mutable_sparse_tensors(), embed);
    std::ranges::for_each(*proto.mutable_graphs(), embed);
}

net::Constant toConstant(const onnx::TensorProto& proto, const Origin& origin) try {
    const auto type = static_cast<ElementType>(proto.data_type());
    const Shape shape(proto.dims().begin(), proto.dims().end());
    const std::size_t width = elementBytes(type);
    if (proto.data_location() == onnx::TensorProto::EXTERNAL)
        return decodeElements(type, shape, readExternalBytes(proto, checkedElementCount(shape) * width, origin));
    if (proto.has_raw_data())
        return decodeElements(type, shape, proto.raw_data());
    return decodeElements(type, shape, packTypedData(proto, width));
} catch (const InputError& error) {
    throw InputError(
        fmt::format("Cannot read the tensor \"{}\" in {}: {}.", proto.name(), origin.file.string(), error.what()));
}

net::Constant toInitialiser(onnx::TensorProto& proto, const Origin& origin) {
    const auto type = static_cast<ElementType>(proto.data_type());
    if (net::isNumber(type) || type == ElementType::Undefined)
        return toConstant(proto, origin);
    embedData(proto, origin);
    return {type, {}, std::make_shared<const std::string>(proto.SerializeAsString())};
}

void readGraph(onnx::GraphProto& graph, net::Model& model, const Origin& origin);

net::Attribute toAttribute(onnx::AttributeProto& proto, const Origin& origin) {
    using Integers = std::vector<std::int64_t>;
    switch (proto.type()) {
    case onnx::AttributeProto::INT: return Integers{proto.i()};
    case onnx::AttributeProto::INTS: return Integers(proto.ints().begin(), proto.ints().end());
    case onnx::AttributeProto::FLOAT: return std::vector{proto.f()};
    case onnx::AttributeProto::FLOATS: return std::vector<float>(proto.floats().begin(), proto.floats().end());
    case onnx::AttributeProto::STRING: return proto.s();
    case onnx::AttributeProto::TENSOR:
        if (elementBytes(static_cast<ElementType>(proto.t().data_type())) > 0)
            return toConstant(proto.t(), origin);
        break;
    default: break;
    }
    embedData(proto, origin);
    net::Stored stored{proto.SerializeAsString()};
    if (proto.has_g()) {
        const auto graph = std::make_shared<net::Model>();
        readGraph(*proto.mutable_g(), *graph, origin);
        stored.graph = graph;
    }
    return stored;
}

/// PyTorch's `namespace` gives each module with its class: `: Net/blocks: Sequential/blocks.3: Block/add: aten.add`.
std::string scopeOf(const onnx::NodeProto& proto) {
    std::string scope;
    for (const auto& entry : proto.metadata_props()) {
        if (entry.key() != "namespace")
            continue;
        for (bool inClass = false; const char letter : entry.value()) {
            inClass = letter == ':' || (inClass && letter != '/');
            if (!inClass)
                scope += letter;
        }
    }
    return scope.empty() || scope.starts_with('/') ? scope : '/' + scope;
}

/// The names that a subgraph uses and does not make.
std::set<std::string> capturesOf(const net::Model& graph) {
    std::set<std::string> names;
    for (const net::ModelPort& port : graph.outputs)
        names.insert(port.name);
    for (const net::ModelNode& node : graph.nodes | std::views::reverse) {
        for (const std::string& name : node.outputs)
            names.erase(name);
        std::ranges::copy(node.reads(), std::inserter(names, names.end()));
    }
    for (const net::ModelPort& port : graph.inputs)
        names.erase(port.name);
    std::erase_if(names, [&](const std::string& name) { return graph.initialisers.contains(name); });
    return names;
}

net::ModelNode toNode(onnx::NodeProto& proto, const Origin& origin) {
    net::ModelNode node{.name = proto.name(),
                        .op =
                            isDefaultDomain(proto.domain()) ? proto.op_type() : proto.domain() + "." + proto.op_type(),
                        .inputs = {proto.input().begin(), proto.input().end()},
                        .outputs = {proto.output().begin(), proto.output().end()},
                        .scope = scopeOf(proto)};
    if (node.name.empty())
        node.name = node.outputs.empty() || node.outputs[0].empty() ? node.op : node.outputs[0];
    for (onnx::AttributeProto& attribute : *proto.mutable_attribute()) {
        const net::Attribute& value = node.attributes[attribute.name()] = toAttribute(attribute, origin);
        if (attribute.type() == onnx::AttributeProto::INTS || attribute.type() == onnx::AttributeProto::FLOATS)
            node.lists.insert(attribute.name());
        if (const auto* stored = std::get_if<net::Stored>(&value); stored && stored->graph)
            node.captures.merge(capturesOf(*stored->graph));
    }
    return node;
}

net::ModelPort toPort(const onnx::ValueInfoProto& proto) {
    const auto& tensor = proto.type().tensor_type();
    net::ModelPort port{proto.name(), static_cast<ElementType>(tensor.elem_type()), {}, tensor.has_shape()};
    if (elementBytes(port.type) == 0 && port.type != ElementType::String)
        port.type = ElementType::Undefined;
    for (const auto& extent : tensor.shape().dim())
        port.shape.push_back(extent.has_dim_value() && extent.dim_value() >= 0 ? extent.dim_value() : -1);
    return port;
}

[[noreturn]] void refuse(const fs::path& file, std::string_view content, std::string_view expected) {
    std::string_view cause = "It is another kind of file, or it is damaged or cut short.";
    if (content.empty())
        cause = "The file is empty.";
    else if (content.starts_with("version https://git-lfs"))
        cause = "It is a Git LFS pointer; run \"git lfs pull\" to get the file itself.";
    else if (content.starts_with("PK") || content.starts_with("\x89HDF"))
        cause = "It looks like a PyTorch or Keras file; export it to ONNX first.";
    throw InputError(fmt::format("{} is not an ONNX {}. {}", file.string(), expected, cause));
}

/// The opsets follow the graph, so a file cut between the two parses.
bool isWhole(const onnx::ModelProto& proto) {
    return !proto.graph().output().empty() && (proto.ir_version() < 3 || !proto.opset_import().empty());
}

onnx::ModelProto parseModel(std::string_view content, const fs::path& file) {
    onnx::ModelProto proto;
    if (content.size() > INT32_MAX || !proto.ParseFromArray(content.data(), static_cast<int>(content.size())) ||
        !isWhole(proto))
        refuse(file, content, "model");
    return proto;
}

void readGraph(onnx::GraphProto& graph, net::Model& model, const Origin& origin) {
    if (!graph.sparse_initializer().empty())
        throw InputError(fmt::format("{} has sparse weights, which are not supported.", origin.file.string()));
    for (onnx::TensorProto& tensor : *graph.mutable_initializer()) {
        model.initialisers[tensor.name()] = toInitialiser(tensor, origin);
        onnx::TensorProto().Swap(&tensor); // So that a large model is not held twice.
    }
    for (const auto& input : graph.input())
        if (!model.initialisers.contains(input.name()))
            model.inputs.push_back(toPort(input));
    for (const auto& output : graph.output())
        model.outputs.push_back(toPort(output));
    for (auto& node : *graph.mutable_node())
        model.nodes.push_back(toNode(node, origin));
}

net::Model toModel(onnx::ModelProto proto, const Origin& origin) {
    net::Model model{.opset = 1, .producer = proto.producer_name(), .serialise = serialiseOnnx};
    for (const auto& opset : proto.opset_import())
        (isDefaultDomain(opset.domain()) ? model.opset : model.otherOpsets[opset.domain()]) =
            static_cast<int>(opset.version());
    for (const auto& entry : proto.metadata_props())
        model.metadata[entry.key()] = entry.value();
    for (onnx::FunctionProto& function : *proto.mutable_functions()) {
        for (onnx::NodeProto& node : *function.mutable_node())
            embedData(node, origin);
        model.functions.push_back(function.SerializeAsString());
    }
    readGraph(*proto.mutable_graph(), model, origin);
    model.weightFiles = origin.weightFiles;
    return model;
}

} // namespace

bool liesWithModel(const fs::path& file, const fs::path& model) {
    const fs::path folder = fs::canonical(fs::absolute(model).parent_path());
    std::error_code error;
    const fs::path target = fs::weakly_canonical(file, error);
    return !error && (isInside(target, folder) || isInside(target, fs::canonical(model).parent_path()));
}

net::Model readOnnx(const fs::path& file) {
    // Streaming spares a copy of all the weights. Only a file that fails is read whole, to say what is wrong with it.
    onnx::ModelProto proto;
    std::error_code error;
    std::ifstream stream;
    if (const std::uintmax_t size = fs::file_size(file, error); size <= INT32_MAX) {
        requireMemory(static_cast<double>(size), "Reading " + file.string());
        stream.open(file, std::ios::binary);
    } else if (!error) {
        throw InputError(fmt::format(
            "{} is past the limit of 2 GiB for an ONNX file. A larger model keeps its weights in files beside it.",
            file.string()));
    }
    google::protobuf::io::IstreamInputStream blocks(&stream, 1 << 18);
    if (!proto.ParseFromZeroCopyStream(&blocks) || !stream.eof() || !isWhole(proto))
        proto = parseModel(readFile(file), file);
    return toModel(std::move(proto), {file, true});
}

std::vector<fs::path> onnxDataFiles(const fs::path& file) {
    const onnx::ModelProto proto = parseModel(readFile(file), file);
    std::vector<fs::path> files;
    const auto add = [&](const onnx::TensorProto& tensor) {
        for (const auto& entry : tensor.external_data())
            if (entry.key() == "location")
                files.push_back(file.parent_path() / entry.value());
    };
    std::vector<const onnx::GraphProto*> graphs{&proto.graph()};
    const auto addNode = [&](const onnx::NodeProto& node) {
        for (const onnx::AttributeProto& attribute : node.attribute()) {
            add(attribute.t());
            if (attribute.has_g())
                graphs.push_back(&attribute.g());
        }
    };
    for (const onnx::FunctionProto& function : proto.functions())
        std::ranges::for_each(function.node(), addNode);
    while (!graphs.empty()) {
        const onnx::GraphProto& graph = *graphs.back();
        graphs.pop_back();
        std::ranges::for_each(graph.initializer(), add);
        std::ranges::for_each(graph.node(), addNode);
    }
    return files;
}

net::Model parseOnnx(std::string_view content, const std::string& name) {
    return toModel(parseModel(content, name), {name, false});
}

Tensor readOnnxTensor(const fs::path& file) {
    const std::string content = readFile(file);
    onnx::TensorProto proto;
    if (!proto.ParseFromString(content) || !proto.has_data_type())
        refuse(file, content, "tensor");
    return *toConstant(proto, {file, true}).tensor;
}

} // namespace lamina::io
