#include "ui/net/preprocessing_question.h"

#include "core/session/net/ports.h"
#include "core/session/net/presets.h"
#include "ui/net/workspace.h"
#include "ui/widgets/text.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QCryptographicHash>
#include <QFileInfo>
#include <QPushButton>
#include <QSettings>

namespace lamina::ui {
namespace {

QString answerKey(const std::filesystem::path& model) {
    const QByteArray path = QFileInfo(toQString(model)).canonicalFilePath().toUtf8();
    return "presets/" + QCryptographicHash::hash(path, QCryptographicHash::Md5).toHex();
}

} // namespace

std::string answeredPreset(const std::filesystem::path& model) {
    const std::string name = QSettings().value(answerKey(model)).toString().toStdString();
    return std::ranges::count(preprocessingPresets(), name, &PreprocessingPreset::name) > 0 ? name : "";
}

PreprocessingQuestion::PreprocessingQuestion(NetWorkspace& workspace)
    : m_workspace(workspace), m_presets(narrowComboBox("askedPreset")) {
    setObjectName("preprocessingQuestion");
    QLabel* text = plainLabel("This model does not say which pixels it expects. Which are they?");
    text->setWordWrap(true);
    for (const PreprocessingPreset& preset : preprocessingPresets())
        m_presets->addItem(QString::fromStdString(preset.title), QString::fromStdString(preset.name));
    m_presets->setFocusPolicy(Qt::ClickFocus); // Or arrow keys would go to it. The panel has the presets too.
    m_presets->setAccessibleName("The pixels that the model expects");
    m_presets->setCurrentIndex(m_presets->findData("imagenet"));
    m_presets->setMinimumWidth(fontMetrics().height() * 14);
    QPushButton* use = makeButton("usePreset", "Use", [this] { answer(); });
    use->setFocusPolicy(Qt::ClickFocus);
    setLayout(hbox({{text, 1}, m_presets, use}, {38, 5, 8, 6}));
    connect(&workspace, &NetWorkspace::setupChanged, this, &PreprocessingQuestion::refresh);
    hide();
}

void PreprocessingQuestion::answer() {
    const QString name = m_presets->currentData().toString();
    QSettings().setValue(answerKey(m_workspace.model()->file), name);
    m_workspace.editSetup("Choose a preset",
                          [&](NetSetup& setup) { applyPreset(setup.preprocessing, presetNamed(name.toStdString())); });
    refresh();
}

void PreprocessingQuestion::refresh() {
    const auto& model = m_workspace.model();
    const NetSetup& setup = m_workspace.setup();
    const Preprocessing& now = setup.preprocessing;
    const Preprocessing raw;
    setVisible(model && needsPreprocessingStated(*model) && !setup.preprocessingFromPlan && now.scale == raw.scale &&
               now.mean == raw.mean && now.std == raw.std && !setup.inputs->files.empty() &&
               setup.inputs->files.front().kind != InputKind::Tensor && answeredPreset(model->file).empty());
}

} // namespace lamina::ui
