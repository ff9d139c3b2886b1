#pragma once

#include "core/wave/scenario/keys.h"
#include "ui/wave/edit/properties/properties.h"

namespace lamina::ui {

struct NumberRange {
    double least;
    double most;
    double scale = 1; ///< What the scenario holds for each unit shown.
};

inline constexpr NumberRange anyMetres{-wave::farthestMetres, wave::farthestMetres};

/// Throws InputError.
double parseWithin(const QString& label, const QString& text, NumberRange range);
QString numberText(double value);

class PropertyRows {
public:
    using Setter = std::function<void(wave::Scenario&, const QString&)>;

    explicit PropertyRows(wave::Scenario scenario) : m_scenario(std::move(scenario)) {}

    Property& add(Property property, Setter set = {});
    Property& heading(const QString& label, const QStringList& buttons = {}, Setter set = {});
    /// Nothing if the text is empty.
    void note(const QString& label, const std::string& text);
    Property& flag(const QString& label, bool on, const std::function<void(wave::Scenario&, bool)>& set);
    Property& file(const QString& label, const QString& filter, const std::filesystem::path& shown,
                   const std::function<void(wave::Scenario&, const std::filesystem::path&)>& set);

    [[nodiscard]] const wave::Scenario& scenario() const { return m_scenario; }
    [[nodiscard]] bool flat() const { return m_scenario.coordinates == Coordinates::Cartesian; }
    [[nodiscard]] std::vector<Property> take() { return std::move(m_rows); }

private:
    friend class KeyRows;

    wave::Scenario m_scenario;
    std::vector<Property> m_rows;
};

/// Makes rows for the keys of one part of a scenario: some where they are asked for, and then the rest. Keys that do
/// not apply, or have no label, get none.
class KeyRows {
public:
    using Change = std::function<void(wave::Scenario&)>;

    /// `part` leads from a scenario to a reference.
    template <class Access>
    KeyRows(PropertyRows& rows, Access part)
        : m_rows(rows), m_bind([=](wave::Scenario& s) { return wave::keysOf(part(s), s); }),
          m_left(m_bind(rows.m_scenario)) {}

    /// `detail` is what an empty text stands for, or a file dialog's filter. `after` follows each edit.
    void add(std::string_view name, const QString& detail = {}, const Change& after = {});
    void addEach(const wave::words::Names& names);
    /// With what was chosen for it, and why. `layer` is empty for a term of the whole run.
    void addTerm(std::string_view name, const WaveModel& model, const std::string& layer = {});
    void skip(std::string_view name);
    /// For a range that depends on other parts.
    void narrow(std::string_view name, double least, double most);
    /// Before the row that has that label, or else at the end.
    void addRest(const QString& before = {});

private:
    PropertyRows& m_rows;
    std::function<wave::Keys(wave::Scenario&)> m_bind;
    wave::Keys m_left;
};

void addLayerRows(PropertyRows& rows, std::size_t layer, const WaveModel& model);
void addSourceRows(PropertyRows& rows, const WaveModel& model);
void addFaultRows(PropertyRows& rows, std::size_t fault, wave::ScalingLaw& law);

} // namespace lamina::ui
