#include "core/io/net/onnx_writer.h"

#include "core/io/file/files.h"
#include "core/io/file/write_error.h"
#include "core/io/net/elements.h"
#include "kernels/api/error.h"

#include <fmt/core.h>
#include <onnx_schema.pb.h>

#include <set>

#include <fstream>

namespace lamina::io {
namespace {

/// A model holds a single number as a list of one, so for a node that was not read from a file the attribute's name has
/// to say which it is.
bool isList(const std::string& name, std::size_t size) {
    static const std::set<std::string> lists{
        "axes", "dilations", "ends",  "kernel_shape", "output_padding", "output_shape", "paddings",     "pads",
        "perm", "scales",    "shape", "split",        "starts",         "strides",      "value_floats", "value_ints"};
    return size != 1 || lists.contains(name);
}

/// The oldest file format that may carry the opset and keep weights out of the inputs, so that old readers accept it.
int irVersionFor(int opset) {
    return opset >= 23 ? 11 : opset >= 21 ? 10 : opset >= 19 ? 9 : opset >= 15 ? 8 : 7;
}

void store(const net::Constant& constant, onnx::TensorProto& proto) {
    if (constant.stored) {
        proto.ParseFromString(*constant.stored);
        return;
    }
    proto.set_data_type(static_cast<int>(constant.type));
    proto.mutable_dims()->Add(constant.tensor->shape.begin(), constant.tensor->shape.end());
    proto.set_raw_data(encodeElements(constant));
}

void store(const std::string& name, const net::Attribute& attribute, bool wasList, onnx::AttributeProto& proto) {
    proto.set_name(name);
    if (const auto* integers = std::get_if<std::vector<std::int64_t>>(&attribute)) {
        const bool list = wasList || isList(name, integers->size());
        proto.set_type(list ? onnx::AttributeProto::INTS : onnx::AttributeProto::INT);
        list ? proto.mutable_ints()->Add(integers->begin(), integers->end()) : proto.set_i(integers->front());
    } else if (const auto* floats = std::get_if<std::vector<float>>(&attribute)) {
        const bool list = wasList || isList(name, floats->size());
        proto.set_type(list ? onnx::AttributeProto::FLOATS : onnx::AttributeProto::FLOAT);
        list ? proto.mutable_floats()->Add(floats->begin(), floats->end()) : proto.set_f(floats->front());
    } else if (const auto* text = std::get_if<std::string>(&attribute)) {
        proto.set_type(onnx::AttributeProto::STRING);
        proto.set_s(*text);
    } else if (const auto* constant = std::get_if<net::Constant>(&attribute)) {
        proto.set_type(onnx::AttributeProto::TENSOR);
        store(*constant, *proto.mutable_t());
    } else {
        proto.ParseFromString(std::get<net::Stored>(attribute).bytes);
    }
}

void store(const net::ModelNode& node, onnx::NodeProto& proto) {
    const std::size_t dot = node.op.rfind('.');
    if (dot != std::string::npos)
        proto.set_domain(node.op.substr(0, dot));
    proto.set_op_type(dot == std::string::npos ? node.op : node.op.substr(dot + 1));
    proto.set_name(node.name);
    proto.mutable_input()->Add(node.inputs.begin(), node.inputs.end());
    proto.mutable_output()->Add(node.outputs.begin(), node.outputs.end());
    for (const auto& [name, attribute] : node.attributes)
        store(name, attribute, node.lists.contains(name), *proto.add_attribute());
}

void store(const net::ModelPort& port, onnx::ValueInfoProto& proto) {
    proto.set_name(port.name);
    if (port.type == net::ElementType::Undefined)
        return;
    auto& tensor = *proto.mutable_type()->mutable_tensor_type();
    tensor.set_elem_type(static_cast<int>(port.type));
    if (!port.hasShape)
        return;
    auto& shape = *tensor.mutable_shape();
    for (std::size_t axis = 0; axis < port.shape.size(); ++axis) {
        if (port.shape[axis] >= 0)
            shape.add_dim()->set_dim_value(port.shape[axis]);
        else
            shape.add_dim()->set_dim_param(fmt::format("{}_{}", port.name, axis));
    }
}

void storeMetadata(const std::map<std::string, std::string>& metadata, onnx::ModelProto& proto) {
    for (const auto& [key, value] : metadata) {
        auto& entry = *proto.add_metadata_props();
        entry.set_key(key);
        entry.set_value(value);
    }
}

} // namespace

std::string onnxBytes(const net::Model& model, const std::filesystem::path& file) {
    onnx::ModelProto proto;
    proto.set_ir_version(std::max(irVersionFor(model.opset), model.functions.empty() ? 0 : 10));
    proto.set_producer_name(model.producer.empty() ? "Lamina" : model.producer);
    storeMetadata(model.metadata, proto);
    onnx::GraphProto& graph = *proto.mutable_graph();
    graph.set_name("main");
    for (const net::ModelPort& port : model.inputs)
        store(port, *graph.add_input());
    for (const net::ModelPort& port : model.outputs)
        store(port, *graph.add_output());
    for (const auto& [name, constant] : model.initialisers) {
        onnx::TensorProto& tensor = *graph.add_initializer();
        store(constant, tensor);
        tensor.set_name(name);
    }
    for (const std::string& function : model.functions)
        proto.add_functions()->ParseFromString(function);
    std::map<std::string, int> opsets = model.otherOpsets;
    opsets[""] = model.opset;
    for (const net::ModelNode& node : model.nodes) {
        onnx::NodeProto& stored = *graph.add_node();
        store(node, stored);
        if (!node.scope.empty()) {
            auto& entry = *stored.add_metadata_props();
            entry.set_key("namespace");
            entry.set_value(node.scope);
        }
        opsets.try_emplace(stored.domain(), 1);
    }
    for (const auto& [domain, version] : opsets) {
        auto& opset = *proto.add_opset_import();
        opset.set_domain(domain);
        opset.set_version(version);
    }
    if (proto.ByteSizeLong() > INT32_MAX)
        throw InputError(fmt::format("Cannot write {}: one ONNX file holds at most 2 GB.", file.string()));
    return proto.SerializeAsString();
}

std::string serialiseOnnx(const net::Model& model) {
    return onnxBytes(model, "these layers for ONNX Runtime");
}

void writeOnnx(const net::Model& model, const std::filesystem::path& file) {
    writeFile(file, onnxBytes(model, file));
}

void appendOnnxMetadata(const std::filesystem::path& file, const std::map<std::string, std::string>& metadata) {
    onnx::ModelProto proto; // Protobuf merges messages that follow each other.
    storeMetadata(metadata, proto);
    if (!(std::ofstream(file, std::ios::binary | std::ios::app) << proto.SerializeAsString()).flush())
        throw cannotWrite(file, errno);
}

} // namespace lamina::io
