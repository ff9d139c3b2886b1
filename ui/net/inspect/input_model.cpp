#include "ui/net/inspect/input_model.h"

#include "ui/net/inspect/charts.h"
#include "ui/net/inspect/inspection.h"
#include "ui/widgets/text.h"

namespace lamina::ui {
namespace {

struct Thumbnail {
    int row = 0;
    QImage image;
    QString error;
};

Thumbnail makeThumbnail(int row, const std::filesystem::path& file) try {
    return {row, toImage(thumbnail(file, 160))};
} catch (const std::exception& error) {
    return {row, {}, error.what()};
}

QString inFewWords(const vision::Findings& found) {
    if (found.hasBoxes)
        return countOf(found.boxes.size(), "object");
    return found.shares.empty()
               ? QString()
               : QString::fromStdString(vision::nameOfClass(found.shares[0].label, found.shares[0].index));
}

} // namespace

void InputModel::setInputs(std::shared_ptr<const InputList> inputs) {
    beginResetModel();
    m_loader.cancel();
    m_inputs = std::move(inputs);
    m_outcomes.assign(m_inputs->files.size(), {});
    m_embeddings = {};
    m_thumbnails.clear();
    m_wanted.clear();
    m_rows.clear();
    for (const InputFile& input : m_inputs->files)
        m_rows.emplace(input.file, static_cast<int>(m_rows.size()));
    endResetModel();
}

void InputModel::setLabels(std::vector<std::string> labels) {
    m_labels = std::move(labels);
    announceAll();
}

void InputModel::addResults(const std::vector<NetResult>& results) {
    for (const NetResult& result : results) {
        const auto [first, last] = m_rows.equal_range(result.file); // A file may have been named twice.
        for (auto entry = first; entry != last; ++entry) {
            Outcome& outcome = m_outcomes[static_cast<std::size_t>(entry->second)];
            outcome.best = result.top.empty() ? std::nullopt : std::optional(result.top.front());
            outcome.found = inFewWords(result.findings);
            if (!result.findings.embedding.empty() && result.part == 0 && !std::exchange(outcome.embedded, true))
                m_embeddings.add(entry->second, result.findings.embedding);
            if (result.error.empty())
                outcome.errors.erase(result.part);
            else
                outcome.errors[result.part] = QString::fromStdString(result.error);
            outcome.parts = std::max(outcome.parts, result.part + 1);
        }
    }
    if (!results.empty())
        announceAll();
}

void InputModel::clearResults() {
    for (Outcome& outcome : m_outcomes)
        outcome = {.errors = std::move(outcome.errors), .parts = outcome.parts};
    m_embeddings = {};
    announceAll();
}

void InputModel::announceAll() {
    if (rowCount() > 0)
        emit dataChanged(index(0), index(rowCount() - 1));
}

int InputModel::rowOf(const std::filesystem::path& file) const {
    const auto found = m_rows.find(file);
    return found == m_rows.end() ? -1 : found->second;
}

std::size_t InputModel::failureCount() const {
    return static_cast<std::size_t>(
        std::ranges::count_if(m_outcomes, [](const Outcome& outcome) { return !outcome.errors.empty(); }));
}

std::pair<int, std::size_t> InputModel::nextFailure(int row, std::size_t part) const {
    for (int step = 0; row >= 0 && step <= rowCount(); ++step) {
        const int next = (row + step) % rowCount();
        const auto& errors = m_outcomes[static_cast<std::size_t>(next)].errors;
        if (const auto found = step == 0 ? errors.upper_bound(part) : errors.begin(); found != errors.end())
            return {next, found->first};
    }
    return {row, part};
}

int InputModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_outcomes.size());
}

QString InputModel::resultText(int row) const {
    const Outcome& outcome = m_outcomes[static_cast<std::size_t>(row)];
    const InputKind kind = m_inputs->files[static_cast<std::size_t>(row)].kind;
    if (kind == InputKind::Camera)
        return {};
    if (outcome.parts > 1 && !outcome.errors.empty())
        return QString("%1 of %2 bad").arg(outcome.errors.size()).arg(outcome.parts);
    if (outcome.parts > 1)
        return countOf(outcome.parts, kind == InputKind::Tensor ? "row" : "frame");
    return outcome.best ? className(m_labels, outcome.best->index) : outcome.found;
}

QVariant InputModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const auto row = static_cast<std::size_t>(index.row());
    const Outcome& outcome = m_outcomes[row];
    const QString error = outcome.errors.empty() ? QString() : outcome.errors.begin()->second;
    switch (role) {
    case Qt::DisplayRole: return QString::fromStdString(m_inputs->files[row].name);
    case ResultRole: return resultText(index.row());
    case ErrorRole: return error;
    case Qt::ToolTipRole: {
        QString result = (resultText(index.row()) + '\n' + error).trimmed();
        if (outcome.best && outcome.parts == 1)
            result += "  " + formatPercent(outcome.best->probability);
        return plainToolTip((toQString(m_inputs->files[row].file) + '\n' + result).trimmed());
    }
    case Qt::DecorationRole:
        if (const QImage* image = m_thumbnails.object(index.row()))
            return *image;
        m_wanted.removeOne(index.row());
        m_wanted << index.row();
        if (m_wanted.size() > 300) // Scrolled past long ago.
            m_wanted.removeFirst();
        m_loadSoon.start();
        return {};
    default: return {};
    }
}

void InputModel::loadThumbnails() {
    m_wanted.removeIf([this](int row) { return m_thumbnails.contains(row); });
    if (m_loader.pending() || m_wanted.isEmpty())
        return;
    const QList<int> rows = m_wanted.last(std::min<qsizetype>(m_wanted.size(), 4));
    m_loader.start(
        [rows, inputs = m_inputs] {
            std::vector<Thumbnail> made;
            for (const int row : rows)
                made.push_back(makeThumbnail(row, inputs->files[static_cast<std::size_t>(row)].file));
            return made;
        },
        [this](const std::vector<Thumbnail>& made) {
            for (const auto& [row, image, error] : made) {
                m_wanted.removeOne(row);
                m_thumbnails.insert(row, new QImage(image));
                if (!error.isEmpty())
                    m_outcomes[static_cast<std::size_t>(row)].errors[0] = error;
                emit dataChanged(index(row), index(row));
            }
            loadThumbnails();
        });
}

} // namespace lamina::ui
