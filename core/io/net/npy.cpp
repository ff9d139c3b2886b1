#include "core/io/net/npy.h"

#include "core/io/file/files.h"
#include "core/io/net/elements.h"
#include "core/io/text/text_lines.h"
#include "kernels/api/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace lamina::io {
namespace {

using net::ElementType;
using TypeCode = std::pair<std::string_view, ElementType>;

constexpr std::string_view magic = "\x93NUMPY";
constexpr TypeCode typeCodes[]{{"f4", ElementType::Float32}, {"f8", ElementType::Float64}, {"f2", ElementType::Float16},
                               {"u1", ElementType::UInt8},   {"i1", ElementType::Int8},    {"u2", ElementType::UInt16},
                               {"i2", ElementType::Int16},   {"u4", ElementType::UInt32},  {"i4", ElementType::Int32},
                               {"u8", ElementType::UInt64},  {"i8", ElementType::Int64},   {"b1", ElementType::Bool}};

/// In the header's Python dictionary, what follows `'key': ` and one opening mark, up to one of `closing`.
std::string_view headerValue(std::string_view header, std::string_view key, std::string_view closing) {
    const std::size_t start =
        header.find_first_not_of(' ', header.find_first_not_of(':', header.find(':', header.find(key))));
    const std::size_t end = start == std::string_view::npos ? start : header.find_first_of(closing, start + 1);
    if (end == std::string_view::npos)
        throw InputError("its header is damaged");
    return header.substr(start + 1, end - start - 1);
}

Shape parseShape(std::string_view text) {
    Shape shape;
    std::istringstream list{std::string(text)};
    for (std::int64_t extent = 0; list >> extent; list.ignore(2, ','))
        shape.push_back(extent);
    return shape;
}

Tensor fromColumnMajor(const Tensor& stored) {
    Tensor tensor = stored;
    const Shape strides = denseStrides(stored.shape);
    for (std::size_t index = 0; index < stored.values.size(); ++index) {
        std::size_t rest = index;
        std::size_t target = 0;
        for (std::size_t axis = 0; axis < strides.size(); rest /= stored.shape[axis++])
            target += rest % stored.shape[axis] * strides[axis];
        tensor.values[target] = stored.values[index];
        if (!stored.integers.empty())
            tensor.integers[target] = stored.integers[index];
    }
    return tensor;
}

Tensor parseNpy(std::string content) {
    if (!content.starts_with(magic))
        throw InputError("it is not a NumPy array");
    const std::size_t headerEnd = content.find('\n', content.find('}', 12));
    if (headerEnd == std::string::npos)
        throw InputError("it is cut short");
    const std::string header = content.substr(0, headerEnd);
    const std::string_view code = headerValue(header, "descr", "'\"");
    const auto known = std::ranges::find(typeCodes, code.substr(code.empty() ? 0 : 1), &TypeCode::first);
    if (known == std::end(typeCodes))
        throw InputError("its elements are not plain real numbers");
    const std::size_t width = elementBytes(known->second);
    if (code.starts_with('>'))
        for (std::size_t at = headerEnd + 1; at + width <= content.size(); at += width)
            std::reverse(&content[at], &content[at + width]);
    const auto tensor = decodeElements(known->second, parseShape(headerValue(header, "shape", ")")),
                                       std::string_view(content).substr(headerEnd + 1))
                            .tensor;
    std::string().swap(content); // Makes room for the copy.
    return header.find("True") == std::string::npos ? *tensor : fromColumnMajor(*tensor);
}

/// Always of one length, so that it can be replaced when the array has grown.
std::string headerFor(ElementType type, const Shape& shape) {
    constexpr std::size_t length = 256 - 10;
    const std::string dictionary = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                               std::ranges::find(typeCodes, type, &TypeCode::second)->first,
                                               fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
    if (dictionary.size() >= length)
        throw RunError("A tensor has too many axes for a NumPy file.");
    return std::string(magic) + std::string{1, 0, static_cast<char>(length), 0} +
           fmt::format("{:<{}}\n", dictionary, length - 1);
}

} // namespace

Tensor readNpy(const std::filesystem::path& file) {
    std::string content = readFile(file);
    try {
        return parseNpy(std::move(content));
    } catch (const InputError& error) {
        throw InputError(fmt::format("Cannot read {}: {}.", file.string(), error.what()));
    }
}

void writeNpy(const Tensor& tensor, const std::filesystem::path& file) {
    NpyWriter(file, ElementType::Float32, tensor).commit();
}

bool isOwnNpy(const std::filesystem::path& file) {
    const std::string header = headerFor(ElementType::Float32, {});
    return readFileStart(file).starts_with(header.substr(0, header.find('<')));
}

NpyWriter::NpyWriter(const std::filesystem::path& file, ElementType type, const Tensor& first)
    : m_file(file), m_type(net::isFloat(type) || elementBytes(type) == 0 ? ElementType::Float32 : type),
      m_shape(first.shape) {
    m_file.append(headerFor(m_type, m_shape));
    write(first);
}

bool NpyWriter::accepts(const Tensor& tensor) const {
    const auto trailing = [](const Shape& shape) {
        return Shape(shape.begin() + (shape.empty() ? 0 : 1), shape.end());
    };
    return trailing(tensor.shape) == trailing(m_shape);
}

void NpyWriter::append(const Tensor& tensor) {
    if (m_shape.empty())
        m_shape = {1};
    m_shape[0] += elementCount(tensor.shape, 0, 1);
    write(tensor);
}

void NpyWriter::write(const Tensor& tensor) {
    if (m_type == ElementType::Float32)
        m_file.append({reinterpret_cast<const char*>(tensor.values.data()), tensor.values.size() * sizeof(float)});
    else
        m_file.append(encodeElements({m_type, std::make_shared<const Tensor>(tensor)}));
}

void NpyWriter::close() {
    m_file.close(headerFor(m_type, m_shape));
}

void NpyWriter::commit() {
    close();
    m_file.commit();
}

} // namespace lamina::io
