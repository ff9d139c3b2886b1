#include "ui/net/inspect/preprocessing_panel.h"

#include "core/io/net/preprocessing_text.h"
#include "core/session/net/ports.h"
#include "core/session/net/presets.h"
#include "core/session/net/side_inputs.h"
#include "kernels/api/error.h"
#include "ui/net/commands.h"
#include "ui/net/workspace.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"

#include <QAction>
#include <QComboBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QToolButton>

#include <cmath>

namespace lamina::ui {
namespace {

/// A number, or a quotient such as 1/255.
std::optional<float> parseQuotient(const QString& text) {
    const std::optional<double> above = parseNumber(text.section('/', 0, 0));
    const std::optional<double> below = text.contains('/') ? parseNumber(text.section('/', 1)) : 1.0;
    if (!above || !below)
        return std::nullopt;
    const float value = static_cast<float>(*above) / static_cast<float>(*below);
    return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

QString formatQuotient(float value) {
    for (const float divisor : {255.0f, 127.5f})
        if (std::abs(value * divisor - 1) < 1e-6)
            return "1/" + formatNumber(divisor, 4);
    return formatNumber(value, 6);
}

/// As with flags, the makers' rule gives way to another fit.
void yieldRule(Preprocessing& now, const Preprocessing& before) {
    if (now.size.complete() && (now.fit != before.fit || now.cropFraction != before.cropFraction))
        now.resize = {};
}

QString describeInput(const NetModel& model, const NetSetup& setup) {
    const std::optional<ImagePort> port = findImagePort(model, setup.preprocessing.channelAxis, setup.namedInputs);
    if (!port && model.inputs.size() != 1)
        return QString("This model has %1, so it takes tensors, as they are.")
            .arg(countOf(model.inputs.size(), "input"));
    const std::size_t index = port ? port->index : 0;
    const QString shape = QString::fromStdString(toString(model.inputs[index].shape));
    if (!port)
        return QString("The input, %1, is not an image in this layout. Tensors are used as they are.").arg(shape);
    QString text = QString("The input, %1, is read as %2, channels %3.")
                       .arg(shape, port->layout.channels == 1 ? "grey" : "colour",
                            port->layout.order == io::ImageLayout::Order::ChannelsLast ? "last" : "first");
    if (!port->layout.size().complete())
        text += QString(" Shapes and MACs are for %1.").arg(QString::fromStdString(toString(model.shapes[index])));
    if (!model.preprocessingOrigin.empty())
        text +=
            QString(" The model's own settings come from %1.").arg(QString::fromStdString(model.preprocessingOrigin));
    return text + "\n\nA pixel of 0 to 255 becomes (pixel × scale − mean) / std. Mean and std are for red, green and "
                  "blue, whatever the order.";
}

} // namespace

PreprocessingPanel::PreprocessingPanel(NetWorkspace& workspace)
    : m_workspace(workspace), m_preset(narrowComboBox("preset")), m_input(plainLabel({}, true)),
      m_labels(new ElidedLabel), m_otherInputs(new QFormLayout) {
    m_preset->setPlaceholderText("Custom");
    m_preset->addItem("The model's own");
    for (const PreprocessingPreset& preset : preprocessingPresets())
        m_preset->addItem(QString::fromStdString(preset.title));
    connect(m_preset, &QComboBox::activated, this, &PreprocessingPanel::applyPreset);
    m_input->setWordWrap(true);
    m_input->setFont(smallFont());

    auto* page = new QWidget;
    page->setBackgroundRole(QPalette::Base);
    auto* form = new QFormLayout(page);
    form->addRow("Preset", m_preset);
    form->addRow("Scale", addField("scale", [](Preprocessing& settings) -> float& { return settings.scale; }));
    form->addRow("Mean", addTriple("mean", &Preprocessing::mean));
    form->addRow("Std", addTriple("std", &Preprocessing::std));
    form->addRow("Order", addChoice("order", {"RGB", "BGR"}, &Preprocessing::bgr));
    form->addRow("Size", addText("size", "Width × height, where the model leaves them open. ?×48 sets one side."));
    form->addRow("Resize", addText("resize", "The makers' rule, such as: shortest 800 longest 1333"));
    form->addRow("Fit", addChoice("fit", {"Crop the centre", "Stretch", "Pad"}, &Preprocessing::fit));
    m_crop = addField("crop", [](Preprocessing& settings) -> float& { return settings.cropFraction; });
    m_crop->setToolTip("The fraction of the shorter side that is kept");
    form->addRow("Crop", m_crop);
    form->addRow("Padding", addText("pad_value", "A grey of 0 to 255, or mean"));
    form->addRow("Filter", addChoice("filter", {"Bilinear", "Bicubic", "Nearest", "Lanczos", "OpenCV's bilinear"},
                                     &Preprocessing::interpolation));
    form->addRow("Layout",
                 addChoice("layout", {"Detect", "Channels first", "Channels last"}, &Preprocessing::channelAxis));
    form->addRow("Labels", createLabelsRow());
    form->addRow(m_otherInputs);
    form->addRow(m_input);
    setWidget(page);
    setWidgetResizable(true);
    setFocusPolicy(Qt::NoFocus);
    setFrameShape(QFrame::NoFrame);
    connect(&workspace, &NetWorkspace::setupChanged, this, &PreprocessingPanel::refresh);
    refresh();
}

QLineEdit* PreprocessingPanel::addField(const QString& name, std::function<float&(Preprocessing&)> value) {
    const Field field{new QLineEdit, name, std::move(value)};
    field.edit->setObjectName(name);
    field.edit->setAccessibleName(name);
    field.edit->setToolTip(name);
    field.edit->setMinimumWidth(36);
    field.edit->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    connect(field.edit, &QLineEdit::editingFinished, this, [this, field] { applyField(field); });
    m_fields.push_back(field);
    return field.edit;
}

QLayout* PreprocessingPanel::addTriple(const QString& name, std::array<float, 3> Preprocessing::* member) {
    QBoxLayout* row = hbox({}, {}, 3);
    std::size_t channel = 0;
    for (const char* color : {" of red", " of green", " of blue"})
        row->addWidget(addField(name + color, [member, index = channel++](Preprocessing& settings) -> float& {
            return (settings.*member)[index];
        }));
    return row;
}

template <class Value>
QComboBox* PreprocessingPanel::addChoice(const QString& name, const QStringList& items, Value Preprocessing::* member) {
    QComboBox* box = narrowComboBox(name, items);
    connect(box, &QComboBox::activated, this, [=, this](int index) {
        m_workspace.editSetup("Set the " + name, [&](NetSetup& setup) {
            setup.preprocessing.*member = Value(index);
            yieldRule(setup.preprocessing, m_workspace.setup().preprocessing);
        });
    });
    connect(&m_workspace, &NetWorkspace::setupChanged, box,
            [=, this] { box->setCurrentIndex(static_cast<int>(m_workspace.setup().preprocessing.*member)); });
    return box;
}

QLineEdit* PreprocessingPanel::addText(const QString& key, const QString& toolTip) {
    auto* edit = new QLineEdit;
    edit->setObjectName(key);
    edit->setAccessibleName(QString(key).replace('_', ' '));
    edit->setToolTip(toolTip);
    edit->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    connect(edit, &QLineEdit::editingFinished, this, [=, this] {
        if (edit->isModified())
            set(key, edit->text().trimmed());
    });
    m_texts.push_back(edit);
    return edit;
}

void PreprocessingPanel::set(const QString& key, const QString& text) {
    try {
        const std::vector<io::PreprocessingField> plain = io::toFields({});
        const std::string name = key.toStdString();
        Preprocessing changed = m_workspace.setup().preprocessing;
        io::setField(changed, name,
                     text.isEmpty() ? std::ranges::find(plain, name, &io::PreprocessingField::key)->text
                                    : text.toStdString());
        if (const auto port = findImagePort(*m_workspace.model(), changed.channelAxis))
            requireSizeSuits(port->layout, changed.size);
        m_workspace.editSetup("Set the " + QString(key).replace('_', ' '),
                              [&](NetSetup& setup) { setup.preprocessing = changed; });
    } catch (const InputError& error) {
        emit m_workspace.message(Severity::Error, error.what());
    }
    refresh();
}

QLayout* PreprocessingPanel::createTensorRow(const std::string& input) {
    const auto& named = m_workspace.setup().namedInputs;
    const bool filled = isSideInput(*std::ranges::find(m_workspace.model()->inputs, input, &PortInfo::name));
    auto* label = new ElidedLabel(named.contains(input) ? toQString(named.at(input).filename())
                                  : filled              ? "From the image"
                                                        : "Not given");
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    const QString name = QString::fromStdString(input);
    QAction* choose = makeAction(label, "chooseTensor " + name, "Choose a tensor for every item", "open");
    // Queued, since an edit makes these rows anew.
    connect(
        choose, &QAction::triggered, this,
        [=, this] {
            const QString file =
                QFileDialog::getOpenFileName(this, "Tensor for " + name, lastFolder(),
                                             "Tensors (" + patternsOf(extensionsOf(InputKind::Tensor)) + ')');
            if (!file.isEmpty())
                m_workspace.editSetup("Choose a tensor",
                                      [&](NetSetup& setup) { setup.namedInputs[input] = toPath(file); });
        },
        Qt::QueuedConnection);
    QAction* forget = makeAction(label, "forgetTensor " + name, "Forget this tensor", "close");
    connect(
        forget, &QAction::triggered, this,
        [=, this] {
            m_workspace.editSetup("Forget a tensor", [&](NetSetup& setup) { setup.namedInputs.erase(input); });
        },
        Qt::QueuedConnection);
    if (named.contains(input))
        return hbox({{label, 1}, toolButton(forget), toolButton(choose)}, {}, 0);
    return hbox({{label, 1}, toolButton(choose)}, {}, 0);
}

void PreprocessingPanel::listOtherInputs() {
    const auto& model = m_workspace.model();
    const NetSetup& setup = m_workspace.setup();
    std::vector<std::string> names;
    QStringList listed;
    if (model && model->inputs.size() > 1) {
        const std::optional<ImagePort> image =
            findImagePort(*model, setup.preprocessing.channelAxis, setup.namedInputs);
        for (std::size_t index = 0; index < model->inputs.size(); ++index) {
            if (image && index == image->index)
                continue;
            const std::string& name = names.emplace_back(model->inputs[index].name);
            listed << QString::fromStdString(name + toString(model->inputs[index].shape))
                   << (setup.namedInputs.contains(name) ? toQString(setup.namedInputs.at(name)) : "");
        }
    }
    if (std::exchange(m_listedInputs, listed) == listed)
        return;
    while (m_otherInputs->rowCount() > 0)
        m_otherInputs->removeRow(0);
    for (const std::string& name : names) {
        m_otherInputs->addRow(new ElidedLabel(QString::fromStdString(name), true));
        m_otherInputs->addRow(createTensorRow(name));
    }
}

QLayout* PreprocessingPanel::createLabelsRow() {
    QAction* choose = makeAction(this, "chooseLabels", "Choose a file of class names", "open");
    connect(choose, &QAction::triggered, this, [this] {
        const QString file = QFileDialog::getOpenFileName(this, "Labels", lastFolder(),
                                                          "Labels (" + patternsOf(labelsExtensions()) + ')');
        if (!file.isEmpty())
            emit m_workspace.openRequested({file});
    });
    QAction* forget = makeAction(this, "forgetLabels", "Go back to the model's own labels", "close");
    connect(forget, &QAction::triggered, this, [this] {
        m_workspace.editSetup("Forget the labels", [this](NetSetup& setup) {
            setup.labelsFile.clear();
            setup.labels = m_workspace.model()->labels;
        });
    });
    forget->setVisible(false);
    connect(&m_workspace, &NetWorkspace::setupChanged, forget,
            [this, forget] { forget->setVisible(!m_workspace.setup().labelsFile.empty()); });
    m_labels->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    return hbox({{m_labels, 1}, toolButton(forget), toolButton(choose)}, {}, 0);
}

void PreprocessingPanel::applyField(const Field& field) {
    if (!field.edit->isModified())
        return;
    const std::optional<float> value = parseQuotient(field.edit->text());
    QString need;
    if (!value)
        need = "a number";
    else if (field.edit == m_crop && (*value <= 0 || *value > 1))
        need = "above 0 and at most 1";
    else if (*value == 0 && !field.name.startsWith("mean"))
        need = "other than zero";
    if (need.isEmpty())
        m_workspace.editSetup("Set the " + field.name, [&](NetSetup& setup) {
            field.value(setup.preprocessing) = *value;
            yieldRule(setup.preprocessing, m_workspace.setup().preprocessing);
        });
    else
        emit m_workspace.message(
            Severity::Error,
            QString("The %1 must be %2, so \"%3\" was not taken.").arg(field.name, need, field.edit->text()));
    refresh();
}

void PreprocessingPanel::applyPreset(int index) {
    m_workspace.editSetup("Choose a preset", [&](NetSetup& setup) {
        const ChannelAxis axis = setup.preprocessing.channelAxis; // That belongs to the model, not to its training.
        if (index == 0)
            setup.preprocessing = m_workspace.model()->preprocessing;
        else
            lamina::applyPreset(setup.preprocessing,
                                preprocessingPresets()[static_cast<std::size_t>(index - 1)].preprocessing);
        setup.preprocessing.channelAxis = axis;
    });
    refresh();
}

void PreprocessingPanel::refresh() {
    const auto& model = m_workspace.model();
    const NetSetup& setup = m_workspace.setup();
    Preprocessing settings = setup.preprocessing;
    widget()->setEnabled(model != nullptr);
    for (const Field& field : m_fields) {
        field.edit->setText(formatQuotient(field.value(settings)));
        field.edit->setCursorPosition(0);
    }
    const std::vector<io::PreprocessingField> texts = io::toFields(settings);
    const std::optional<ImagePort> port =
        model ? findImagePort(*model, settings.channelAxis, setup.namedInputs) : std::nullopt;
    for (QLineEdit* edit : m_texts) {
        const std::string key = edit->objectName().toStdString();
        const bool fixed = key == "size" && port && port->layout.size().complete();
        const std::string text = fixed ? io::sizeText(port->layout.size())
                                       : std::ranges::find(texts, key, &io::PreprocessingField::key)->text;
        edit->setText(QString::fromStdString(text));
        edit->setCursorPosition(0);
        edit->setEnabled(!fixed && (key != "pad_value" || settings.fit == Fit::Pad));
    }
    listOtherInputs();
    m_crop->setEnabled(settings.fit == Fit::Crop);
    m_labels->setText(!setup.labelsFile.empty() ? toQString(setup.labelsFile.filename())
                      : setup.labels.empty()    ? "None"
                                                : "The model's own");
    m_input->setText(model ? describeInput(*model, setup) : "Open a model to set how images become its input.");

    settings.channelAxis = ChannelAxis::Detect;
    settings.resize = settings.size.complete() ? settings.resize : ResizeRule(); // A preset leaves the size.
    settings.size = {};
    const auto& presets = preprocessingPresets();
    const auto preset = std::ranges::find(presets, settings, &PreprocessingPreset::preprocessing);
    const bool own = model && model->preprocessing == setup.preprocessing && settings != Preprocessing();
    m_preset->setCurrentIndex(own ? 0 : preset == presets.end() ? -1 : static_cast<int>(preset - presets.begin()) + 1);
}

} // namespace lamina::ui
