#pragma once

#include "core/io/net/npy.h"
#include "core/session/net/saving/coco.h"
#include "core/session/net/saving/pictures.h"

#include <list>

namespace lamina {

/// Streams a run's results into its folder. Nothing there is replaced until `commit`.
class NetOutput {
public:
    /// The arguments must outlive it.
    NetOutput(const NetModel& model, const NetSettings& settings, Feed<std::string>& warnings);

    /// An item's outputs, and its results: several for a tensor that holds a batch. A failed item has no outputs.
    void add(std::span<const NetResult> results, std::span<const Tensor> outputs, const Picture& picture);
    /// `nearest` is by item, and may be empty.
    void commit(std::span<const std::vector<vision::Neighbour>> nearest);

private:
    void addOutput(std::size_t port, const Tensor& output);
    void addFindings(const NetResult& result);
    void claim(const std::string& name);
    void writeNearest(std::span<const std::vector<vision::Neighbour>> nearest);
    void addLine(const NetResult& result, std::size_t row);

    const NetModel& m_model;
    const NetSettings& m_settings;
    Feed<std::string>& m_warnings;
    FileNames m_names;
    ResultFolder m_folder;
    std::optional<io::PendingFile> m_table;
    std::vector<std::list<io::NpyWriter>> m_arrays; ///< By output: a file for each stretch of one shape.
    std::size_t m_rows = 0;                         ///< Of the first output.
    std::optional<CocoWriter> m_coco;
    std::optional<io::NpyWriter> m_embeddings;
    std::map<std::size_t, std::string> m_embedded; ///< By item, the names of the rows of those.
    bool m_lengthsDiffer = false;
    std::optional<io::PendingFile> m_nearest;
    std::optional<PictureWriter> m_pictures;
};

} // namespace lamina
