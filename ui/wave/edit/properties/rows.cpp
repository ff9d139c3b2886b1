#include "ui/wave/edit/properties/rows.h"

#include "core/io/table/key_text.h"
#include "kernels/api/error.h"
#include "ui/wave/edit/filters.h"
#include "ui/widgets/text.h"

#include <cmath>

namespace lamina::ui {

using wave::Key;
using wave::KeyValue;
using wave::Scenario;

namespace {

QString qStringOf(std::string_view text) {
    return QString::fromUtf8(text.data(), std::ssize(text));
}

/// The labels of a choice, or of a flag that may be left unset, and their values.
std::pair<QStringList, std::vector<KeyValue>> choicesOf(const Key& key) {
    QStringList labels = qStringOf(key.choiceLabels).split('|', Qt::SkipEmptyParts);
    std::vector<KeyValue> values;
    for (const std::string_view word : key.choices ? *key.choices : wave::words::Names{"true", "false"}) {
        values.push_back(key.choices ? KeyValue(std::string(word)) : word == "true");
        if (key.choiceLabels.empty())
            labels << qStringOf(word).left(1).toUpper() + qStringOf(word).mid(1).replace('_', ' ');
    }
    if (key.optional) {
        labels.prepend(qStringOf(key.unsetText));
        values.emplace(values.begin());
    }
    return {labels, values};
}

} // namespace

double parseWithin(const QString& label, const QString& text, NumberRange range) {
    const std::optional<double> value = parseNumber(text);
    if (!value || *value < range.least || *value > range.most)
        throw InputError(
            QString("%1 must be a number from %2 to %3.").arg(label).arg(range.least).arg(range.most).toStdString());
    return *value * range.scale;
}

QString numberText(double value) {
    return QString::number(value, 'g', 9);
}

Property& PropertyRows::add(Property property, Setter set) {
    property.set = std::move(set);
    return m_rows.emplace_back(std::move(property));
}

Property& PropertyRows::heading(const QString& label, const QStringList& buttons, Setter set) {
    return add({.label = label, .kind = Property::Kind::Heading, .choices = buttons}, std::move(set));
}

void PropertyRows::note(const QString& label, const std::string& text) {
    if (!text.empty())
        add({.label = label, .text = text.c_str(), .kind = Property::Kind::Note});
}

Property& PropertyRows::flag(const QString& label, bool on, const std::function<void(Scenario&, bool)>& set) {
    return add({.label = label, .text = on ? "Yes" : "No", .kind = Property::Kind::Flag},
               [=](Scenario& scenario, const QString& text) { set(scenario, text == "Yes"); });
}

Property& PropertyRows::file(const QString& label, const QString& filter, const std::filesystem::path& shown,
                             const std::function<void(Scenario&, const std::filesystem::path&)>& set) {
    // A name that is typed is looked for beside the file that it replaces.
    const std::filesystem::path beside = !shown.empty()            ? shown
                                         : m_scenario.file.empty() ? m_scenario.layers.front().bathymetry.file
                                                                   : m_scenario.file;
    return add({.label = label,
                .text = toQString(shown.filename()),
                .placeholder = "none",
                .hint = toQString(shown.lexically_normal()),
                .kind = Property::Kind::File,
                .choices = {filter, "All files (*)"}},
               [=](Scenario& scenario, const QString& text) {
                   set(scenario, text.isEmpty() ? std::filesystem::path() : beside.parent_path() / toPath(text));
               });
}

void KeyRows::add(std::string_view name, const QString& detail, const Change& after) {
    const Key key = wave::keyNamed(m_left, name);
    skip(name);
    if (!key.applies || key.label.empty())
        return;
    const QString label = qStringOf(key.label);
    const auto set = [bind = m_bind, name = key.name, after](Scenario& scenario, const KeyValue& value) {
        const Key bound = wave::keyNamed(bind(scenario), name);
        bound.kind == Key::Kind::Text ? io::setKey(bound, wave::plainText(value)) : bound.set(value);
        if (after)
            after(scenario);
    };
    if (key.kind == Key::Kind::Path) {
        m_rows.file(label, detail.isEmpty() ? filters::grids : detail, wave::plainText(key.value), set);
        return;
    }
    const double* number = std::get_if<double>(&key.value);
    Property row{label, qStringOf(key.shownUnit.empty() ? key.unit : key.shownUnit),
                 number ? numberText(*number / key.shownScale) : wave::plainText(key.value).c_str(),
                 detail.isEmpty() ? qStringOf(key.unsetText) : detail, qStringOf(key.hint)};
    if (key.kind == Key::Kind::Flag && !key.optional) {
        m_rows.flag(label, std::get<bool>(key.value), set).hint = row.hint;
    } else if (key.kind == Key::Kind::Flag || key.kind == Key::Kind::Choice) {
        const auto choices = choicesOf(key);
        row.kind = Property::Kind::Choice;
        row.choices = choices.first;
        row.text = row.choices.value(std::ranges::find(choices.second, key.value) - choices.second.begin());
        m_rows.add(row,
                   [=](Scenario& s, const QString& text) { set(s, choices.second.at(choices.first.indexOf(text))); });
    } else if (key.kind == Key::Kind::Text) {
        m_rows.add(row, [=](Scenario& s, const QString& text) { set(s, text.toStdString()); });
    } else {
        m_rows.add(row, [=](Scenario& s, const QString& text) {
            if (key.optional && text.isEmpty())
                return set(s, {});
            const double scale = key.shownScale;
            const double typed = parseWithin(label, text, {key.least / scale, key.most / scale, scale});
            set(s, std::clamp(key.kind == Key::Kind::Whole ? std::round(typed) : typed, key.least, key.most));
        });
    }
}

void KeyRows::addEach(const wave::words::Names& names) {
    for (const std::string_view name : names)
        add(name);
}

void KeyRows::addTerm(std::string_view name, const WaveModel& model, const std::string& layer) {
    const Key key = wave::keyNamed(m_left, name);
    add(name);
    for (const wave::TermChoice& choice : model.physics)
        if (key.applies && key.isDefault && choice.key == name && choice.layer == layer)
            m_rows.note(qStringOf(key.label) + ", as chosen", "It is " + choice.explanation());
}

void KeyRows::skip(std::string_view name) {
    std::erase_if(m_left, [=](const Key& key) { return key.name == name; });
}

void KeyRows::narrow(std::string_view name, double least, double most) {
    Key& key = *std::ranges::find(m_left, name, &Key::name);
    key.least = std::max(key.least, least);
    key.most = std::min(key.most, most);
}

void KeyRows::addRest(const QString& before) {
    std::vector<Property>& all = m_rows.m_rows;
    const auto place = std::ranges::find(all, before, &Property::label) - all.begin();
    const auto end = std::ssize(all);
    while (!m_left.empty())
        add(m_left.front().name);
    std::rotate(all.begin() + place, all.begin() + end, all.end());
}

} // namespace lamina::ui
