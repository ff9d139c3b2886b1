#include "ui/net/gallery_card.h"

#include "ui/widgets/dialogs.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QLineEdit>
#include <QProgressBar>
#include <QPushButton>
#include <QToolButton>

namespace lamina::ui {

GalleryCard::GalleryCard(std::function<void(const QStringList&)> open)
    : m_open(std::move(open)), m_status(plainLabel()), m_progress(new QProgressBar) {
    QBoxLayout* layout = makeCard(*this, "Model gallery");
    for (const GalleryEntry& entry : galleryModels())
        layout->addLayout(createRow(entry));
    auto* other = new QLineEdit;
    other->setObjectName("galleryName");
    other->setAccessibleName("Another model's name");
    other->setPlaceholderText("Or owner/model on Hugging Face");
    connect(other, &QLineEdit::returnPressed, this, [this, other] { fetch(other->text().trimmed().toStdString()); });
    layout->addWidget(other);

    QAction* cancel = makeAction(this, "cancelDownload", "Cancel the download", "close");
    connect(cancel, &QAction::triggered, this, [this] { finish({}); });
    m_progress->setTextVisible(false);
    m_progressRow = widgetOf(hbox({{m_progress, 1}, toolButton(cancel)}));
    m_status->setObjectName("galleryStatus");
    m_status->setWordWrap(true);
    m_status->setMinimumWidth(100);
    m_status->setTextInteractionFlags(Qt::TextSelectableByMouse);
    layout->addWidget(m_progressRow);
    layout->addWidget(m_status);
    layout->addStretch();
    finish({});
}

QLayout* GalleryCard::createRow(const GalleryEntry& entry) {
    auto* summary = new ElidedLabel(QString::fromStdString(entry.summary), true);
    summary->setFont(smallFont());
    summary->setToolTip(plainToolTip(QString::fromStdString(entry.name + '\n' + entry.summary)));
    summary->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    QPushButton* button = makeButton(QString::fromStdString(entry.name), {}, [this, &entry] { fetch(entry.name); });
    button->setMinimumWidth(fontMetrics().height() * 6);
    m_buttons.emplace_back(&entry, button);
    return hbox({{vbox({new ElidedLabel(QString::fromStdString(entry.title)), summary}, {}, 0), 1}, button});
}

void GalleryCard::fetch(const std::string& name, bool convert) {
    m_name = name;
    m_job = std::make_shared<FetchJob>(name, convert);
    m_run.start(m_job);
    m_progress->setRange(0, 0);
    m_progressRow->show();
    m_status->clear();
    m_status->show();
    m_timer.start();
}

void GalleryCard::poll() {
    Run& run = *m_run.get();
    if (!run.ended()) {
        const Progress progress = run.context().progress.get();
        showFraction(*m_progress, progress.fraction);
        return m_status->setText(QString::fromStdString(progress.text));
    }
    if (m_job->needsConversion)
        return offerConversion();
    const bool fetched = run.state() == RunState::Finished;
    finish(QString::fromStdString(run.error()));
    // A user who has gone on to other work is not pulled away from it.
    if (fetched && isVisible())
        m_open({toQString(m_job->file.get())});
}

void GalleryCard::offerConversion() {
    const QString name = QString::fromStdString(m_name);
    finish(name + " has no ONNX file.");
    if (isVisible() &&
        confirm(this, "Convert the Model",
                name +
                    " has no ONNX file. Convert it with its makers' exporter?\n\nThe first time, that installs PyTorch "
                    "in a Python environment of Lamina's own, which takes some minutes and up to 10 GB. None of the "
                    "repository's code is run.",
                "&Convert"))
        fetch(name.toStdString(), true);
}

void GalleryCard::finish(const QString& text) {
    m_run.drop();
    m_timer.stop();
    m_progressRow->hide();
    m_status->setText(text);
    m_status->setVisible(!text.isEmpty());
    for (const auto& [entry, button] : m_buttons) {
        const bool cached = cachedModel(entry->name).has_value();
        button->setIcon(cached ? QIcon() : icon("download"));
        button->setText(cached ? "Open" : QString("%1 MB").arg(entry->megabytes));
        button->setAccessibleName((cached ? "Open " : "Download ") + QString::fromStdString(entry->title));
    }
}

} // namespace lamina::ui
