#include "ui/net/tuning/boards_dialog.h"

#include "core/session/net/boards.h"
#include "kernels/api/error.h"
#include "ui/net/workspace.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"

#include <QAction>
#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QGridLayout>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QToolButton>

namespace lamina::ui {
namespace {

using fpga::BoardModel;

const QStringList columns{"Lane",     "Clock, MHz", "DSPs", "Memory, GB/s", "Link, GB/s", "VEC_SIZE",
                          "LANE_NUM", "Winograd",   ""};

QWidget* figureBox(double& figure, double least, double most, int decimals) {
    auto* box = new QDoubleSpinBox;
    box->setDecimals(decimals);
    box->setRange(least, most);
    box->setValue(figure);
    QObject::connect(box, &QDoubleSpinBox::valueChanged, box, [&figure](double value) { figure = value; });
    return box;
}

QSpinBox* countBox(int& count, int least, int most) {
    auto* box = new QSpinBox;
    box->setRange(least, most);
    box->setValue(count);
    QObject::connect(box, &QSpinBox::valueChanged, box, [&count](int value) { count = value; });
    return box;
}

} // namespace

BoardsDialog::BoardsDialog(NetWorkspace& workspace, QWidget* parent)
    : QDialog(parent), m_workspace(workspace), m_grid(new QGridLayout), m_note(plainLabel()) {
    setWindowTitle("Modelled Boards");
    setObjectName("boardsDialog");
    m_grid->setHorizontalSpacing(14);
    m_note->setObjectName("boardsNote");
    m_note->setWordWrap(true);
    auto* adders = new QHBoxLayout;
    std::vector<BoardModel> offered(fpga::knownBoards().begin(), fpga::knownBoards().end());
    offered.push_back({"board", "Your Own", 200, 1024, 19.2, 4});
    for (const BoardModel& board : offered) {
        QPushButton* button = makeButton(QString::fromStdString("add " + board.id),
                                         QString::fromStdString("Add " + board.name), [this, board] { add(board); });
        button->setAutoDefault(false);
        adders->addWidget(button);
    }
    adders->addStretch();
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    connect(buttons, &QDialogButtonBox::accepted, this, &BoardsDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);

    setLayout(vbox({adders, m_grid, m_note, buttons}, {16, 14, 16, 14}, 10));
    layout()->setSizeConstraint(QLayout::SetFixedSize);
}

void BoardsDialog::showEvent(QShowEvent* event) {
    m_boards = parseBoards(m_workspace.setup().boards);
    list();
    QDialog::showEvent(event);
}

void BoardsDialog::add(BoardModel board) {
    const std::string family = board.id;
    for (int number = 0; number == 0 || std::ranges::count(m_boards, board.id, &BoardModel::id) > 0; ++number)
        board.id = family + ':' + std::to_string(number);
    m_boards.push_back(board);
    list();
}

/// The editors write straight into `m_boards`, so they are made anew whenever that grows or shrinks.
void BoardsDialog::list() {
    while (const std::unique_ptr<QLayoutItem> item{m_grid->takeAt(0)})
        delete item->widget();
    for (std::size_t index = 0; index < m_boards.size(); ++index) {
        for (int column = 0; QWidget * editor : editorsOf(index)) {
            if (index == 0)
                m_grid->addWidget(plainLabel(columns[column], true), 0, column);
            editor->setObjectName(QString("%1 %2").arg(columns[column]).arg(index));
            editor->setAccessibleName(columns[column].isEmpty() ? "Remove" : columns[column]);
            m_grid->addWidget(editor, static_cast<int>(index) + 1, column++);
        }
    }
    m_note->setStyleSheet("color: " + theme().muted.name());
    m_note->setText("A modelled board is a lane that predicts from its cycles and bandwidth, and runs nothing. "
                    "Tune suggests the cuts, and any widths that you leave to it.");
}

QList<QWidget*> BoardsDialog::editorsOf(std::size_t index) {
    BoardModel& board = m_boards[index];
    auto* id = new QLineEdit(QString::fromStdString(board.id));
    id->setFixedWidth(fontMetrics().height() * 6);
    connect(id, &QLineEdit::textChanged, this, [&board](const QString& text) { board.id = text.toStdString(); });

    QSpinBox* lanes = countBox(board.design.lanes, fpga::Design::fewestLanes, fpga::Design::mostLanes);
    lanes->setEnabled(board.choice == BoardModel::Fixed);
    auto* vec = new QComboBox;
    vec->addItem(board.choice == BoardModel::Tuned ? QString("Suggested: %1").arg(board.design.vec) : "Suggest");
    for (int width = 4; width <= fpga::Design::widestVector; width *= 2)
        vec->addItem(QString::number(width));
    if (board.choice == BoardModel::Fixed)
        vec->setCurrentText(QString::number(board.design.vec));
    connect(vec, &QComboBox::currentIndexChanged, this, [&board, vec, lanes](int chosen) {
        board.choice = chosen > 0 ? BoardModel::Fixed : BoardModel::Open;
        board.design.vec = chosen > 0 ? vec->currentText().toInt() : board.design.vec;
        lanes->setEnabled(chosen > 0);
    });

    auto* winograd = new QCheckBox;
    winograd->setChecked(board.design.winograd);
    connect(winograd, &QCheckBox::toggled, this, [&board](bool on) { board.design.winograd = on; });
    auto* remove = new QToolButton;
    remove->setDefaultAction(makeAction(remove, "removeBoard", "Remove", "close"));
    connect(
        remove, &QToolButton::triggered, this,
        [this, index] {
            m_boards.erase(m_boards.begin() + static_cast<std::ptrdiff_t>(index));
            list();
        },
        Qt::QueuedConnection); // Since it deletes the button.
    return {id,
            figureBox(board.clockMhz, 1, 2000, 0),
            countBox(board.dsps, fpga::dspsOf({4, fpga::Design::fewestLanes}), 100'000),
            figureBox(board.memoryGbs, 0.1, 5000, 1),
            figureBox(board.linkGbs, 0.001, 1000, 3),
            vec,
            lanes,
            winograd,
            remove};
}

void BoardsDialog::accept() try {
    std::vector<std::string> texts;
    for (BoardModel board : m_boards) {
        if (board.choice == BoardModel::Tuned && fpga::dspsOf(board.design) > board.dsps)
            board.choice = BoardModel::Open;
        texts.push_back(fpga::parseBoard(board.text()).text());
    }
    static_cast<void>(parseBoards(texts));
    m_workspace.editSetup("Edit the modelled boards", [&](NetSetup& setup) { setup.boards = texts; });
    QDialog::accept();
} catch (const InputError& error) {
    m_note->setStyleSheet("color: " + theme().error.name());
    m_note->setText(error.what());
}

} // namespace lamina::ui
