#include "ui/net/lab/problem_form.h"

#include "kernels/api/error.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"

#include <QAbstractItemView>
#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QScopedValueRollback>
#include <QSpinBox>

namespace lamina::ui {
namespace {

enum ChoiceRole { PresetRole = Qt::UserRole, LayerRole };
constexpr int typedSource = 0;

QLabel* heading(const QString& text, int spaceAbove) {
    QLabel* label = plainLabel(text);
    label->setFont(scaledFont(1, QFont::DemiBold));
    label->setContentsMargins(0, spaceAbove, 0, 0);
    return label;
}

} // namespace

ProblemForm::ProblemForm()
    : m_form(new QFormLayout), m_source(narrowComboBox("labSource")),
      m_kind(narrowComboBox("labKind", {"Convolution", "Fully connected"})),
      m_activation(narrowComboBox("labActivation", {"None", "ReLU", "Leaky ReLU"})),
      m_precision(narrowComboBox("labPrecision")), m_summary(plainLabel({}, true)), m_deviceList(new QVBoxLayout),
      m_variants(new QCheckBox("Every variant")) {
    for (const Precision precision : allPrecisions)
        m_precision->addItem(QString::fromUtf8(toString(precision)));
    m_source->setAccessibleName("Layer");
    m_source->setMaxVisibleItems(24);
    m_activation->setPlaceholderText("The layer's own");
    m_summary->setObjectName("labSummary");
    m_summary->setWordWrap(true);
    m_summary->setFont(smallFont());
    m_variants->setObjectName("labVariants");
    m_variants->setToolTip("A row for every tile shape and algorithm, and not only for each kernel's fastest");

    m_form->addRow(heading("Layer", 0));
    m_form->addRow(m_source);
    m_form->addRow("Kind", m_kind);
    addSizes("Batch N", {N});
    addSizes("In C, out K", {C, K});
    addSizes("Input H, W", {H, W});
    addSizes("Window R, S", {R, S});
    addSizes("Stride", {StrideH, StrideW});
    addSizes("Padding", {PadH, PadW});
    addSizes("Groups", {Groups});
    addSizes("Classifiers", {Classifiers});
    m_sizes[Classifiers]->setToolTip("So many independent layers, each with its own weights and input");
    m_form->addRow("Activation", m_activation);
    m_form->addRow("Precision", m_precision);
    m_form->addRow(m_summary);
    m_form->addRow(heading("Devices", 8));
    m_form->addRow(m_deviceList);
    m_form->addRow(heading("Kernels", 8));
    m_form->addRow(m_variants);
    auto* page = new QWidget;
    page->setBackgroundRole(QPalette::Base);
    page->setLayout(m_form);
    setWidget(page);
    setWidgetResizable(true);
    setFocusPolicy(Qt::NoFocus);
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setFixedWidth(fontMetrics().height() * 20);

    connect(m_source, &QComboBox::activated, this, &ProblemForm::takeSource);
    connect(m_kind, &QComboBox::activated, this, [this] { edited(false); });
    connect(m_activation, &QComboBox::activated, this, [this] { edited(false); });
    connect(m_precision, &QComboBox::activated, this, &ProblemForm::refresh);
    listSources();
    m_source->setCurrentIndex(m_source->findData(0, PresetRole));
    takeSource();
}

void ProblemForm::addSizes(const QString& caption, std::initializer_list<Size> sizes) {
    static const QStringList names{"N",       "C",       "K",    "H",    "W",      "R",          "S",
                                   "StrideH", "StrideW", "PadH", "PadW", "Groups", "Classifiers"};
    QBoxLayout* layout = hbox({});
    for (const Size size : sizes) {
        auto* box = m_sizes[size] = new QSpinBox;
        box->setObjectName("lab" + names[size]);
        box->setAccessibleName(names[size]);
        box->setRange(size == PadH || size == PadW ? 0 : 1, 9'999'999);
        box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        box->setKeyboardTracking(false);
        layout->addWidget(box, 1);
        connect(box, &QSpinBox::valueChanged, this, [this, size] { edited(size == N); });
    }
    m_form->addRow(caption, widgetOf(layout));
}

void ProblemForm::setDevices(const std::vector<DeviceInfo>& devices) {
    qDeleteAll(std::exchange(m_devices, {}));
    for (const DeviceInfo& device : devices) {
        if (!lab::hasKernels(device))
            continue;
        auto* box = new QCheckBox(QString::fromStdString(device.id));
        box->setObjectName("lab " + box->text());
        box->setToolTip(plainToolTip(QString::fromStdString(device.name)));
        box->setChecked(lab::isUsualDevice(device));
        m_deviceList->addWidget(box);
        m_devices << box;
    }
}

void ProblemForm::listSources() {
    m_source->clear();
    m_source->addItem("Typed sizes");
    const auto add = [this](const QString& text, ChoiceRole role, std::size_t index) {
        m_source->addItem(text);
        m_source->setItemData(m_source->count() - 1, static_cast<int>(index), role);
    };
    for (std::size_t index = 0; index < lab::presets().size(); ++index)
        add(QString::fromStdString(lab::presets()[index].title), PresetRole, index);
    if (!m_layers.empty())
        m_source->insertSeparator(m_source->count());
    for (const ModelLayer& entry : m_layers) {
        const lab::Problem& p = entry.problem;
        const QString window = p.classifier ? "" : QString("%1×%2, ").arg(p.window.size[1]).arg(p.window.size[2]);
        add(QString("Layer %1: %2%3 → %4, ").arg(entry.layer + 1).arg(window).arg(p.inChannels).arg(p.outChannels) +
                entry.name,
            LayerRole, entry.layer);
    }
    m_source->view()->setMinimumWidth(std::min(m_source->view()->sizeHintForColumn(0) + 24, 2 * width()));
}

void ProblemForm::setModelLayers(std::vector<ModelLayer> layers) {
    const int index = m_source->currentIndex();
    const std::optional<ModelLayer> before = layer() ? std::optional(*layer()) : std::nullopt;
    m_layers = std::move(layers);
    listSources();
    m_source->setCurrentIndex(before ? m_source->findData(static_cast<int>(before->layer), LayerRole) : index);
    if (before && !layer())
        edited(false);
    else if (before && layer()->problem.describe() != before->problem.describe())
        takeSource();
}

bool ProblemForm::chooseLayer(std::size_t layer) {
    const int index = m_source->findData(static_cast<int>(layer), LayerRole);
    if (index < 0)
        return false;
    m_source->setCurrentIndex(index);
    takeSource();
    return true;
}

const ProblemForm::ModelLayer* ProblemForm::layer() const {
    const QVariant chosen = m_source->currentData(LayerRole);
    return chosen.isValid() ? &*std::ranges::find(m_layers, chosen.toUInt(), &ModelLayer::layer) : nullptr;
}

void ProblemForm::takeSource() {
    if (m_source->currentIndex() == typedSource)
        return edited(false);
    const QScopedValueRollback filling(m_filling, true);
    const lab::Problem& p = m_taken =
        layer() ? layer()->problem : lab::presets()[m_source->currentData(PresetRole).toUInt()].problem;
    const net::Window& window = p.window;
    const std::array<int, SizeCount> values{
        p.batch,        p.inChannels,     p.outChannels,    p.extents[1],        p.extents[2],        window.size[1],
        window.size[2], window.stride[1], window.stride[2], window.padBefore[1], window.padBefore[2], p.groups,
        p.classifiers};
    for (std::size_t size = 0; size < values.size(); ++size)
        m_sizes[size]->setValue(values[size]);
    m_kind->setCurrentIndex(p.classifier);
    const auto* known = std::ranges::find(lab::activations, p.activation.function,
                                          [](const lab::NamedActivation& named) { return named.activation.function; });
    m_activation->setCurrentIndex(known == lab::activations.end() ? -1 : int(known - lab::activations.begin()));
    if (layer())
        m_precision->setCurrentText(QString::fromUtf8(toString(p.precision)));
    refresh();
}

void ProblemForm::edited(bool keepsLayer) {
    if (m_filling)
        return;
    if (!keepsLayer || !layer())
        m_source->setCurrentIndex(typedSource);
    refresh();
}

lab::Problem ProblemForm::problem() const {
    const auto size = [this](Size which) { return m_sizes[which]->value(); };
    lab::Problem problem = m_taken;
    if (m_source->currentIndex() == typedSource) {
        problem = lab::convolution({size(N), size(C), size(K), size(H), size(W), size(R), size(S)},
                                   {size(StrideH), size(StrideW)}, {size(PadH), size(PadW)});
        problem.groups = size(Groups);
        if (m_kind->currentIndex() == 1)
            problem = lab::classifier(size(N), size(C), size(K), size(Classifiers));
        const int activation = m_activation->currentIndex();
        problem.activation = activation < 0 ? m_taken.activation : lab::activations[activation].activation;
    }
    problem.batch = size(N);
    problem.precision = allPrecisions[m_precision->currentIndex()];
    return problem;
}

lab::Request ProblemForm::request() {
    for (QSpinBox* box : m_sizes)
        box->interpretText();
    lab::Request request{.problem = problem(), .variants = m_variants->isChecked()};
    for (const QCheckBox* box : m_devices)
        if (box->isChecked())
            request.devices.push_back(box->text().toStdString());
    return request;
}

void ProblemForm::refresh() try {
    const lab::Problem shown = problem();
    for (const Size size : {H, R, StrideH, PadH, Groups, Classifiers})
        m_form->setRowVisible(m_sizes[size]->parentWidget(), shown.classifier == (size == Classifiers));
    shown.check();
    const std::array<int, 3> out = shown.outExtents();
    m_summary->setText((shown.classifier ? "" : QString("Output %1×%2. ").arg(out[1]).arg(out[2])) +
                       QString("%1 operations on %2: %3 a byte.")
                           .arg(formatCount(shown.operations()), formatBytes(std::llround(shown.bytes())),
                                formatNumber(shown.intensity())));
} catch (const InputError& error) {
    m_summary->setText(error.what());
}

} // namespace lamina::ui
