#include "core/session/net/saving/output.h"

#include "core/io/file/files.h"
#include "core/session/result_kinds.h"

#include <fmt/core.h>

namespace lamina {
namespace {

constexpr std::size_t classColumns = 5;

std::string arrayName(std::size_t port) {
    return fmt::format("output_{}.npy", port);
}

FileNames usualNames(const NetModel& model, const SavedFiles& saved) {
    FileNames names{netTableName};
    for (std::size_t port = 0; saved.tensors && port < model.outputs.size(); ++port)
        names.emplace_back(arrayName(port));
    return names;
}

} // namespace

NetOutput::NetOutput(const NetModel& model, const NetSettings& settings, Feed<std::string>& warnings)
    : m_model(model), m_settings(settings), m_warnings(warnings), m_names(usualNames(model, settings.saved)),
      m_folder(settings.outputFolder, netResults(), settings.inputs), m_arrays(model.outputs.size()) {
    m_folder.requireReplaceable(m_names);
    m_folder.removeAbandoned({annotatedFolderName, mapsFolderName});
    if (settings.saved.annotated || settings.saved.maps)
        m_pictures.emplace(model, settings, m_folder);
    m_table.emplace(m_folder.path() / netTableName);
    m_table->append("input,row");
    for (std::size_t rank = 1; rank <= classColumns; ++rank)
        m_table->append(fmt::format(",class_{0},label_{0},score_{0},probability_{0}", rank));
    m_table->append(",file,error\n");
}

void NetOutput::add(std::span<const NetResult> results, std::span<const Tensor> outputs, const Picture& picture) {
    for (std::size_t part = 0; part < results.size(); ++part) {
        addLine(results[part], m_rows + part);
        addFindings(results[part]);
        if (m_pictures && results.size() == 1)
            m_pictures->add(results[part], outputs, picture);
        else if (m_pictures)
            m_pictures->add(results[part], rowOfEach(outputs, part, results.size()), {});
    }
    for (std::size_t port = 0; m_settings.saved.tensors && port < outputs.size(); ++port)
        addOutput(port, outputs[port]);
    if (!outputs.empty())
        m_rows += elementCount(outputs[0].shape, 0, 1);
}

void NetOutput::claim(const std::string& name) {
    m_folder.requireFree({name});
    m_names.emplace_back(name);
}

void NetOutput::addFindings(const NetResult& result) {
    const vision::Findings& found = result.findings;
    if (!m_coco && (found.hasBoxes || !found.regions.empty())) {
        claim(cocoName);
        claim(cocoResultsName);
        m_coco.emplace(m_settings);
    }
    if (found.hasBoxes || !found.regions.empty())
        m_coco->add(result);
    if (found.task != Task::Embedding)
        return;
    const Tensor row{{1, std::ssize(found.embedding)}, found.embedding};
    if (!m_embeddings) {
        claim(embeddingsName);
        m_embeddings.emplace(m_folder.path() / embeddingsName, net::ElementType::Float32, row);
    } else if (m_embeddings->accepts(row)) {
        m_embeddings->append(row);
    } else {
        if (!std::exchange(m_lengthsDiffer, true))
            m_warnings.push(
                fmt::format("The embedding of {} is not as long as the first, so {} leaves it out, and any other such.",
                            result.name, embeddingsName));
        return;
    }
    m_embedded[result.item] = result.name;
}

void NetOutput::writeNearest(std::span<const std::vector<vision::Neighbour>> nearest) {
    claim(nearestName);
    m_nearest.emplace(m_folder.path() / nearestName);
    m_nearest->append("input,rank,nearest,similarity\n");
    for (std::size_t item = 0; item < nearest.size(); ++item)
        for (std::size_t rank = 0; rank < nearest[item].size(); ++rank)
            m_nearest->append(fmt::format("{},{},{},{}\n", io::csvText(m_embedded[item]), rank + 1,
                                          io::csvText(m_embedded[nearest[item][rank].item]),
                                          nearest[item][rank].similarity));
    m_nearest->close();
}

void NetOutput::addOutput(std::size_t port, const Tensor& output) {
    std::list<io::NpyWriter>& arrays = m_arrays[port];
    if (!arrays.empty() && arrays.back().accepts(output))
        return arrays.back().append(output);
    const std::string name = arrays.empty() ? arrayName(port) : fmt::format("output_{}_from_{}.npy", port, m_rows);
    if (arrays.size() == 1)
        m_warnings.push(
            fmt::format("Output {} changes its shape from one input to another, so each change starts a new "
                        "file, named after its first row: {}.",
                        port, name));
    if (!arrays.empty()) {
        arrays.back().close();
        claim(name);
    }
    arrays.emplace_back(m_settings.outputFolder / name, m_model.source->outputs[port].type, output);
}

void NetOutput::addLine(const NetResult& result, std::size_t row) {
    std::string line = io::csvText(result.name) + ',' + (result.error.empty() ? std::to_string(row) : "");
    for (const ClassScore& entry : result.top)
        line += fmt::format(",{},{},{},{}", entry.index, io::csvText(labelOf(m_settings.labels, entry.index)),
                            entry.score, entry.probability);
    line.append(4 * (classColumns - result.top.size()), ',');
    m_table->append(fmt::format("{},{},{}\n", line, io::csvText(result.file.string()), io::csvText(result.error)));
}

// Everything is flushed before anything is renamed, so that a full disk leaves an earlier run's files together.
void NetOutput::commit(std::span<const std::vector<vision::Neighbour>> nearest) {
    m_table->close();
    for (auto& arrays : m_arrays)
        for (io::NpyWriter& array : arrays)
            array.close();
    if (m_coco)
        m_coco->close();
    if (m_embeddings)
        m_embeddings->close();
    if (!nearest.empty())
        writeNearest(nearest);
    if (m_pictures) {
        m_pictures->close();
        std::ranges::copy(m_pictures->names(), std::back_inserter(m_names));
        if (m_pictures->names().empty())
            m_warnings.push("No pictures were saved. Annotated ones need images and classes, boxes, masks or depth; "
                            "maps need masks or depth.");
    }
    m_folder.start(m_names);
    const auto keep = [](auto&... files) { ((files ? files->commit() : void()), ...); };
    keep(m_coco, m_embeddings, m_nearest, m_pictures);
    for (auto& arrays : m_arrays)
        for (io::NpyWriter& array : arrays)
            array.commit();
    m_table->commit();
    m_folder.finish();
}

} // namespace lamina
