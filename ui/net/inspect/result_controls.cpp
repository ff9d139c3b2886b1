#include "ui/net/inspect/result_controls.h"

#include "ui/net/workspace.h"
#include "ui/widgets/text.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QStandardItemModel>

namespace lamina::ui {
namespace {

QString titleOfTask(Task task) {
    return capitalised(QString::fromUtf8(nameOf(task)));
}

} // namespace

ResultControls::ResultControls(NetWorkspace& workspace) : m_workspace(workspace), m_task(new QComboBox) {
    setLayout(hbox({}, {}, 0));
    m_score = addLimit("minScore", "Score", &ResultSettings::minScore);
    m_score->setToolTip("What a box, or a pixel of a mask, must score to be kept");
    m_overlap = addLimit("maxOverlap", "Overlap", &ResultSettings::maxOverlap);
    m_overlap->setToolTip("Of two boxes of one class whose intersection over union is more, the weaker is dropped");
    m_task->setObjectName("task");
    m_task->setToolTip("What the outputs are read as");
    m_task->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_task->addItem("Inferred");
    for (std::size_t index = 0; index < taskNames.size(); ++index)
        m_task->addItem(titleOfTask(static_cast<Task>(index)));
    layout()->addWidget(captioned("Task", m_task));
    connect(m_task, &QComboBox::activated, this, [this](int index) {
        m_workspace.editSetup("Set the task", [=](NetSetup& setup) {
            setup.results.task = index == 0 ? std::nullopt : std::optional(static_cast<Task>(index - 1));
        });
    });
    connect(&workspace, &NetWorkspace::setupChanged, this, &ResultControls::refresh);
    connect(&workspace.viewer(), &ItemViewer::inspectionChanged, this, &ResultControls::refresh);
    refresh();
}

QDoubleSpinBox* ResultControls::addLimit(const QString& id, const QString& caption, Limit limit) {
    auto* box = new QDoubleSpinBox;
    box->setObjectName(id);
    box->setRange(0, 1);
    box->setDecimals(3);
    box->setSingleStep(0.05);
    box->setKeyboardTracking(false);
    layout()->addWidget(captioned(caption, box));
    connect(box, &QDoubleSpinBox::valueChanged, this, [=, this](double value) {
        m_workspace.editSetup("Set the " + caption.toLower(), [=](NetSetup& setup) { setup.results.*limit = value; });
    });
    return box;
}

void ResultControls::refresh() {
    const ResultSettings& chosen = m_workspace.setup().results;
    const ResultPicture& shown = m_workspace.viewer().inspection().picture;
    const bool inferred = !chosen.task && shown.applied.task;
    m_task->setItemText(0, inferred ? titleOfTask(*shown.applied.task) + " (inferred)" : "Inferred");
    m_task->setCurrentIndex(chosen.task ? static_cast<int>(*chosen.task) + 1 : 0);
    for (int index = 0; index + 1 < m_task->count(); ++index)
        static_cast<QStandardItemModel*>(m_task->model())
            ->item(index + 1)
            ->setEnabled(shown.tasks.empty() || std::ranges::count(shown.tasks, static_cast<Task>(index)) > 0);
    for (const auto& [box, limit] :
         {std::pair(m_score, &ResultSettings::minScore), std::pair(m_overlap, &ResultSettings::maxOverlap)}) {
        const QSignalBlocker blocker(box);
        box->parentWidget()->setVisible((shown.applied.*limit).has_value());
        // A live run must not overwrite what is being typed.
        if (const double value = (chosen.*limit).value_or((shown.applied.*limit).value_or(0)); value != box->value())
            box->setValue(value);
    }
}

} // namespace lamina::ui
