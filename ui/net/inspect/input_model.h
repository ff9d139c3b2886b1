#pragma once

#include "core/session/net/job.h"
#include "core/vision/embeddings.h"
#include "ui/net/setup.h"
#include "ui/widgets/background.h"
#include "ui/widgets/timer.h"

#include <QAbstractListModel>
#include <QCache>
#include <QImage>

#include <unordered_map>

namespace lamina::ui {

/// The input files with their results. Thumbnails are made off the GUI thread for just the rows that are asked for,
/// and only the latest are kept, so thousands of files cost no more than a screenful.
class InputModel final : public QAbstractListModel {
public:
    enum Role { ResultRole = Qt::UserRole, ErrorRole };

    void setInputs(std::shared_ptr<const InputList> inputs);
    void setLabels(std::vector<std::string> labels);
    void addResults(const std::vector<NetResult>& results);
    void clearResults();

    /// Negative if the file is not listed.
    [[nodiscard]] int rowOf(const std::filesystem::path& file) const;
    /// How many of a file's frames a run has reached.
    [[nodiscard]] std::size_t partCount(int row) const { return m_outcomes[static_cast<std::size_t>(row)].parts; }
    [[nodiscard]] std::size_t failureCount() const;

    /// The other rows whose embeddings are nearest to this one, the nearest first. A video counts by its first frame.
    [[nodiscard]] std::vector<vision::Neighbour> nearestTo(int row, std::span<const float> embedding) const {
        return m_embeddings.nearest(row, embedding);
    }

    /// The next row and frame that could not be read, wrapping round; the same if there is no other.
    [[nodiscard]] std::pair<int, std::size_t> nextFailure(int row, std::size_t part) const;

    [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;

private:
    struct Outcome {
        std::optional<ClassScore> best;
        QString found;                         ///< In a few words, for a task other than classes.
        bool embedded = false;                 ///< It is in the index.
        std::map<std::size_t, QString> errors; ///< By frame.
        std::size_t parts = 0;
    };

    [[nodiscard]] QString resultText(int row) const;
    void loadThumbnails();
    void announceAll();

    std::shared_ptr<const InputList> m_inputs = std::make_shared<InputList>();
    std::vector<std::string> m_labels;
    std::vector<Outcome> m_outcomes;
    vision::EmbeddingIndex m_embeddings;
    std::unordered_multimap<std::string, int> m_rows;
    QCache<int, QImage> m_thumbnails{600};
    mutable QList<int> m_wanted; ///< The latest last.
    mutable Timer m_loadSoon{Timer::Once, 0, [this] { loadThumbnails(); }};
    Background m_loader;
};

} // namespace lamina::ui
