#pragma once

#include "core/net/model/preprocessing.h"

#include <QScrollArea>

class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;

namespace lamina::ui {

class NetWorkspace;

/// How images become the model's input, and what its classes are called.
class PreprocessingPanel final : public QScrollArea {
public:
    explicit PreprocessingPanel(NetWorkspace& workspace);

private:
    /// A number field, and the member that it edits.
    struct Field {
        QLineEdit* edit;
        QString name;
        std::function<float&(Preprocessing&)> value;
    };

    QLineEdit* addField(const QString& name, std::function<float&(Preprocessing&)> value);
    QLayout* addTriple(const QString& name, std::array<float, 3> Preprocessing::* member);
    template <class Value>
    QComboBox* addChoice(const QString& name, const QStringList& items, Value Preprocessing::* member);
    /// For a key of a plan's preprocessing, in its spelling.
    QLineEdit* addText(const QString& key, const QString& toolTip);
    /// As a flag would. A text that cannot be used is a message.
    void set(const QString& key, const QString& text);
    QLayout* createLabelsRow();
    QLayout* createTensorRow(const std::string& input);
    void listOtherInputs();
    void applyField(const Field& field);
    void applyPreset(int index);
    void refresh();

    NetWorkspace& m_workspace;
    std::vector<Field> m_fields;
    QComboBox* m_preset;
    QLineEdit* m_crop = nullptr;
    QLabel* m_input;
    QLabel* m_labels;
    std::vector<QLineEdit*> m_texts;
    QFormLayout* m_otherInputs;
    QStringList m_listedInputs; ///< What its rows say.
};

} // namespace lamina::ui
