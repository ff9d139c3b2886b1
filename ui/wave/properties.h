#pragma once

#include "core/session/wave_model.h"
#include "ui/wave/scenario_part.h"

#include <QStringList>

#include <functional>

namespace lamina::ui {

/// One row of the property form.
struct Property {
    QString label;
    QString unit;
    QString text;
    QString placeholder; ///< What an empty text stands for.
    QStringList choices; ///< If there are any, the text is one of them.
    bool isFile = false;
    /// Null if it cannot be changed. Throws InputError for a text that will not do.
    std::function<void(wave::Scenario&, const QString&)> set;
};

/// `model` is the latest that could be made, for defaults and derived values.
std::vector<Property> propertiesOf(ScenarioPart part, const wave::Scenario& scenario, const WaveModel& model);

} // namespace lamina::ui
