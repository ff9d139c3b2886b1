#pragma once

#include "core/io/file/pending_file.h"
#include "core/session/net/job.h"

namespace lamina {

/// Streams boxes and masks into two files: a COCO data set, and the list of results that its evaluation takes.
class CocoWriter {
public:
    /// The settings must outlive it.
    explicit CocoWriter(const NetSettings& settings);

    void add(const NetResult& result);
    void close();
    void commit();

private:
    [[nodiscard]] std::uint64_t imageId(const NetResult& result) const;
    [[nodiscard]] std::size_t categoryId(std::size_t index) const;

    const NetSettings& m_settings;
    io::PendingFile m_dataSet;
    io::PendingFile m_results;
    std::optional<std::uint64_t> m_highestNumber; ///< If the files are named by their numbers, as COCO's own are.
    std::string m_images;
    std::map<std::size_t, std::string> m_categories;
    std::size_t m_annotations = 0;
};

} // namespace lamina
