#include "ui/net/inspect/film_strip.h"

#include "ui/net/commands.h"
#include "ui/net/workspace.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QListView>
#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QSlider>
#include <QStyledItemDelegate>
#include <QToolButton>

namespace lamina::ui {
namespace {

class ThumbnailDelegate final : public QStyledItemDelegate {
public:
    explicit ThumbnailDelegate(QListView* list) : QStyledItemDelegate(list), m_list(list) {}

    [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem&, const QModelIndex&) const override {
        return m_list->gridSize();
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        painter->save();
        painter->setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
        painter->setFont(smallFont());
        if (option.state & QStyle::State_Selected) {
            painter->setPen(Qt::NoPen);
            painter->setBrush(blend(theme().panel, theme().accent, 0.4));
            painter->drawRoundedRect(option.rect, 4, 4);
        }
        const int line = painter->fontMetrics().height();
        const QRect frame = option.rect.adjusted(3, 3, -3, -line - 4);
        const auto image = index.data(Qt::DecorationRole).value<QImage>();
        const bool bad = !index.data(InputModel::ErrorRole).toString().isEmpty();
        painter->fillRect(frame, bad ? blend(theme().panel, theme().error, 0.2) : theme().canvas);
        if (image.isNull()) {
            icon(bad ? "error" : "image", bad ? &Theme::error : &Theme::line)
                .paint(painter, QRect(frame.center() - QPoint(11, 11), QSize(24, 24)));
        } else {
            QRect source({}, frame.size().scaled(image.size(), Qt::KeepAspectRatio));
            source.moveCenter(image.rect().center());
            painter->drawImage(frame, image, source);
        }
        const QString result = index.data(InputModel::ResultRole).toString();
        paintText(*painter, QRect(frame.left(), frame.bottom() + 2, frame.width(), line),
                  result.isEmpty() ? index.data().toString() : result,
                  bad                                                            ? theme().error
                  : result.isEmpty() && !(option.state & QStyle::State_Selected) ? theme().muted
                                                                                 : theme().text,
                  Qt::AlignHCenter);
        painter->restore();
    }

private:
    QListView* m_list;
};

class ThumbnailList final : public QListView {
public:
    ThumbnailList() {
        setObjectName("filmStrip");
        setAccessibleName("Inputs");
        setFrameShape(QFrame::NoFrame);
        setFlow(LeftToRight);
        setWrapping(true);
        setResizeMode(Adjust);
        setUniformItemSizes(true);
        setSelectionMode(ExtendedSelection);
        setVerticalScrollMode(ScrollPerPixel);
        setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn); // Else its coming and going would change the columns.
        setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        setViewportMargins(6, 0, 0, 0);
        verticalScrollBar()->setEnabled(false);
        connect(verticalScrollBar(), &QScrollBar::rangeChanged, this,
                [this](int, int end) { verticalScrollBar()->setEnabled(end > 0); });
        setItemDelegate(new ThumbnailDelegate(this));
    }

protected:
    void resizeEvent(QResizeEvent* event) override {
        const int room = viewport()->width() - 2;
        const int cell = room / std::max(1, room / (fontMetrics().height() * 11 / 2));
        setGridSize({cell, cell * 3 / 4 + fontMetrics().height() + 4});
        QListView::resizeEvent(event);
    }

    void paintEvent(QPaintEvent* event) override {
        if (model()->rowCount() > 0)
            return QListView::paintEvent(event);
        QPainter painter(viewport());
        paintHint(painter, viewport()->rect(), "Drop images, folders, a video or tensors here.");
    }
};

} // namespace

FilmStrip::FilmStrip(NetWorkspace& workspace)
    : m_workspace(workspace), m_list(new ThumbnailList), m_count(new ElidedLabel({}, true)),
      m_frames(new QSlider(Qt::Horizontal)), m_follow(makeAction(this, "follow", "Follow the run", "follow")),
      m_nextFailure(makeAction(this, "nextFailure", "Go to the next input that could not be read")) {
    InputModel& inputs = workspace.inputs();
    ItemViewer& viewer = workspace.viewer();
    m_list->setModel(&inputs);
    m_follow->setCheckable(true);
    m_nextFailure->setIcon(icon("error", &Theme::error));
    m_frames->setObjectName("videoFrames");
    m_frames->setAccessibleName("Video frame");
    m_frames->setTracking(false);
    QAction* remove = makeAction(this, "removeInputs", "Remove from the list", "remove", Qt::Key_Delete);
    remove->setShortcutContext(Qt::WidgetShortcut);
    m_list->addAction(remove);
    m_list->setContextMenuPolicy(Qt::ActionsContextMenu);

    QBoxLayout* header = hbox({{m_count, 1}}, {9, 0, 4, 0}, 0);
    for (QAction* action : {m_nextFailure, m_follow, addFilesAction(workspace, this), addFolderAction(workspace, this),
                            addCameraAction(workspace, this), remove}) {
        QToolButton* button = toolButton(action);
        button->setPopupMode(QToolButton::InstantPopup);
        header->addWidget(button);
    }
    setLayout(vbox({header, {m_list, 1}, m_frames}, {0, 2, 0, 0}, 2));
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);

    connect(m_list->selectionModel(), &QItemSelectionModel::currentChanged, this, [this](const QModelIndex& index) {
        if (!m_syncing && index.isValid())
            m_workspace.viewer().choose(index.row());
    });
    connect(m_frames, &QSlider::valueChanged, this, [this, &viewer](int frame) {
        if (!m_syncing)
            viewer.choose(viewer.row(), static_cast<std::size_t>(frame));
    });
    connect(m_nextFailure, &QAction::triggered, this, [&] {
        const auto [row, part] = inputs.nextFailure(viewer.row(), viewer.part());
        viewer.choose(row, part);
    });
    connect(m_follow, &QAction::triggered, &viewer, &ItemViewer::setFollowing);
    connect(remove, &QAction::triggered, this, &FilmStrip::removeSelected);
    connect(&viewer, &ItemViewer::itemChanged, this, &FilmStrip::showCurrent);
    connect(&inputs, &InputModel::dataChanged, this, &FilmStrip::showCounts);
    showCurrent();
}

void FilmStrip::showCurrent() {
    const QScopedValueRollback syncing(m_syncing, true);
    const ItemViewer& viewer = m_workspace.viewer();
    if (m_list->currentIndex().row() != viewer.row())
        m_list->selectionModel()->setCurrentIndex(m_list->model()->index(viewer.row(), 0),
                                                  QItemSelectionModel::ClearAndSelect);
    m_follow->setChecked(viewer.following());
    showCounts();
}

void FilmStrip::showCounts() {
    const QScopedValueRollback syncing(m_syncing, true);
    const InputModel& inputs = m_workspace.inputs();
    const std::size_t failures = inputs.failureCount();
    m_count->setText(countOf(static_cast<std::size_t>(inputs.rowCount()), "file") +
                     (failures > 0 ? QString(", %1 bad").arg(failures) : QString()));
    m_nextFailure->setVisible(failures > 0);
    m_follow->setVisible(!m_workspace.viewer().following() && m_workspace.run());

    const int row = m_workspace.viewer().row();
    const bool video = row >= 0 && row < inputs.rowCount() && inputs.partCount(row) > 1 &&
                       m_workspace.setup().inputs->files[static_cast<std::size_t>(row)].kind != InputKind::Tensor &&
                       !m_workspace.usesCamera();
    m_frames->setVisible(video);
    if (video && !m_frames->isSliderDown()) {
        m_frames->setMaximum(static_cast<int>(inputs.partCount(row)) - 1);
        m_frames->setValue(static_cast<int>(m_workspace.viewer().part()));
    }
}

void FilmStrip::removeSelected() {
    if (!m_list->selectionModel()->hasSelection())
        return;
    const std::vector<InputFile>& files = m_workspace.setup().inputs->files;
    auto kept = std::make_shared<InputList>();
    for (std::size_t row = 0; row < files.size(); ++row)
        if (!m_list->selectionModel()->isSelected(m_list->model()->index(static_cast<int>(row), 0))) {
            kept->files.push_back(files[row]);
            kept->sources.push_back(files[row].file);
        }
    m_workspace.editSetup("Remove " + countOf(files.size() - kept->files.size(), "input"),
                          [&](NetSetup& setup) { setup.inputs = kept; });
}

} // namespace lamina::ui
