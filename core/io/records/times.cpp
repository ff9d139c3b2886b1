#include "core/io/records/times.h"

#include "core/io/text/utc_time.h"
#include "core/wave/scenario/words.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

namespace lamina::io {

namespace {

using namespace record;
using wave::DateOrder;

constexpr double day = 86'400;
constexpr double spreadsheetEpoch = -25'569 * day; // 30 December 1899.

class TimeReader {
public:
    TimeReader(const TitledTable& table, const wave::RecordKeys& keys) : m_table(table), m_keys(keys) {
        Columns& columns = m_times.columns;
        columns = keys.timeColumn.empty() ? findTimeColumns(table)
                                          : withClock(table, {table.named(keys.timeColumn, "time_column")});
        if (columns.empty())
            table.ask(table.titleLine(),
                      fmt::format("it is not plain which column is the time. {}. Give one as \"time_column\"",
                                  table.listColumns()),
                      "time_column");
        m_parts = columns.size() >= 3 && keys.timeColumn.empty() ? dateParts(table).size() : 0;
        m_times.seconds.resize(table.rows().size());
    }

    RecordTimes read() && {
        const Holds holds = contentOf(m_table, m_times.columns[0]);
        if (m_parts > 0)
            eachRow([&](const TextRow& row) { return fromParts(row); });
        else if (holds == Holds::Days || holds == Holds::Dates)
            readDates();
        else if (holds == Holds::Clocks)
            m_table.fail(m_table.titleLine(), fmt::format("{} has times of day, but no column has their dates",
                                                          m_table.label(m_times.columns[0])));
        else
            readNumbers();
        m_times.dated = m_times.dated || m_parts > 0;
        if (m_times.dated) {
            addClock();
            moveToUtc();
        }
        return std::move(m_times);
    }

private:
    /// A time that is spoilt is an error, but a note under the table is no sample, nor a heading with a number in it.
    template <class Parse> void eachRow(Parse parse) {
        bool begun = m_table.titled();
        bool any = false;
        for (std::size_t index = 0; const TextRow& row : m_table.rows()) {
            const std::string& cell = row.cell(m_times.columns[0]);
            const std::optional<double> seconds = m_times.seconds[index++] = parse(row);
            begun = begun || seconds || (cell.find_first_of("0123456789") == 0 && isNumber(row.cells.back()));
            if (!seconds && begun && !isGap(cell) && row.hasValue() && row.cells.size() > 1 &&
                !isAmong(joined(wordsOf(cell)), "max maximum min minimum median count"))
                m_table.fail(row.line,
                             fmt::format("\"{}\" is not a time{}", cell,
                                         any ? ", as the other rows have it" : ". Write dates as 2011-03-11 05:46"));
            any = any || seconds;
        }
    }

    [[nodiscard]] std::optional<double> fromParts(const TextRow& row) const {
        std::vector<double> parts;
        for (const Column column : std::span(m_times.columns).first(m_parts))
            parts.push_back(
                parseCell(row.cell(column)).value_or(parts.size() == 1 ? monthNamed(row.cell(column)) : -1));
        parts[0] = fullYear(parts[0]);
        return utcSeconds(parts);
    }

    /// The longest leap from a row to the next; empty if the dates cannot be in that order.
    [[nodiscard]] std::optional<double> leapIn(const std::vector<DateText>& dates, DateOrder order) const {
        double leap = 0;
        for (std::optional<double> before; const DateText& date : dates) {
            const std::optional<double> seconds = date.localSeconds(order);
            if (!seconds)
                return std::nullopt;
            leap = std::max(leap, std::abs(*seconds - std::exchange(before, seconds).value_or(*seconds)));
        }
        return leap;
    }

    /// A thirteenth day settles it, and so does a record that runs on through midnight in one order only.
    [[nodiscard]] DateOrder chooseOrder(const std::vector<DateText>& dates, const TextRow& first) const {
        const std::optional<DateOrder> declared =
            m_keys.dateOrder ? m_keys.dateOrder : m_table.title(m_times.columns[0]).dateOrder;
        if (declared)
            return *declared;
        std::vector<DateOrder> orders{DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst};
        std::erase_if(orders, [&](DateOrder order) { return !leapIn(dates, order); });
        const auto leaps = [&](DateOrder order) { return *leapIn(dates, order) > 20 * day; };
        const auto isOnFirstDay = [&](const DateText& date) { return date.fields == dates[0].fields; };
        // Monthly means would pass for days in a row, but have one row for each.
        if (!std::ranges::all_of(orders, leaps) &&
            std::ranges::count_if(dates, isOnFirstDay) +
                    std::ranges::count(dates, dates.back().fields, &DateText::fields) >
                2)
            std::erase_if(orders, leaps);
        const auto agrees = [&](DateOrder order) {
            return std::ranges::all_of(
                dates, [&](auto& date) { return date.localSeconds(order) == date.localSeconds(orders[0]); });
        };
        Words choices;
        for (const DateOrder order : orders)
            choices.emplace_back(wave::words::dateOrders[static_cast<std::size_t>(order)]);
        if (orders.empty())
            m_table.fail(first.line, "the dates from here on do not all have their day and month in one order");
        if (!std::ranges::all_of(orders, agrees))
            m_table.ask(
                first.line,
                fmt::format("nothing says in which order \"{}\" has its day and month. Give date_order = \"{}\"",
                            first.cell(m_times.columns[0]), fmt::join(choices, "\" or \"")),
                "date_order", choices);
        return orders[0];
    }

    void readDates() {
        const Column column = m_times.columns[0];
        std::vector<DateText> open; // Those whose order is not plain.
        const TextRow* first = nullptr;
        std::vector<std::optional<DateText>> dates;
        for (const TextRow& row : m_table.rows()) {
            std::optional<DateText>& date = dates.emplace_back(DateText::parse(row.cell(column)));
            // A day may be written only on its first row.
            if (row.cell(column).empty() && dates.size() > 1 && isClock(row.cell(m_times.columns.back())))
                date = dates.end()[-2];
            if (date && date->ambiguousZone && m_keys.timeZone.empty())
                failZone(row.line, row.cell(column).substr(row.cell(column).size() - 3));
            if (date && m_keys.dateOrder && date->order == DateOrder::DayFirst && row.cell(column).find('.') <= 2)
                date->order.reset();
            if (date && !date->order) {
                open.push_back(*date);
                first = first ? first : &row;
            }
            m_offsets.push_back(date ? date->offset : std::nullopt);
        }
        if (first)
            m_times.order = chooseOrder(open, *first);
        auto date = dates.begin();
        eachRow([&](const TextRow&) {
            const std::optional<DateText>& own = *date++;
            return own ? own->localSeconds(m_times.order.value_or(DateOrder::YearFirst)) : std::nullopt;
        });
        m_times.dated = true;
    }

    /// Whether they are a spreadsheet's days: decades since 1900, and steps that divide an hour.
    [[nodiscard]] bool areSerial(const std::vector<double>& sorted) const {
        if (sorted.front() < 20'000 || sorted.back() > 80'000)
            return false;
        std::vector<double> steps;
        for (std::size_t index = 1; index < sorted.size(); ++index)
            if (sorted[index] > sorted[index - 1])
                steps.push_back((sorted[index] - sorted[index - 1]) * day);
        std::ranges::sort(steps);
        const Title& title = m_table.title(m_times.columns[0]);
        if (title.has("date datetime") || !title.zone.empty())
            return true;
        const double step = steps.empty() ? day : steps[steps.size() / 2];
        if (step < 3700 && std::fmod(3600, std::max(std::round(step), 1.0)) != 0)
            m_table.ask(m_table.titleLine(),
                        fmt::format("{} may hold seconds, or a spreadsheet's dates. Give time_units = "
                                    "\"s\" or \"days since 1899-12-30\"",
                                    m_table.label(m_times.columns[0])),
                        "time_units", {"s", "days since 1899-12-30"});
        return step < 3700;
    }

    /// The origin of a count of days that nothing declares, if its size leaves no doubt.
    [[nodiscard]] std::optional<std::pair<double, const char*>> originOfDays(const std::vector<double>& sorted) const {
        const Title& title = m_table.title(m_times.columns[0]);
        const bool dated = title.has("date datetime julian");
        const auto within = [&](double least, double most) { return sorted.front() > least && sorted.back() < most; };
        if (dated && within(2.4e6, 2.5e6))
            return {{-2'440'587.5 * day, "Julian days"}};
        if (dated && within(7e5, 7.5e5))
            return {{-719'529 * day, "MATLAB's days"}};
        if (title.has("modified mjd"))
            return {{-40'587 * day, "modified Julian days"}};
        if (areSerial(sorted) && sorted.front() < 55'000) // Later ones are modified Julian days, more likely.
            return {{spreadsheetEpoch, "a spreadsheet's days"}};
        if (dated || (sorted.size() > 2 && sorted.front() > std::max(1900.0, 200 * (sorted.back() - sorted.front()))))
            failUnit("has numbers that may be dates");
        return std::nullopt;
    }

    [[noreturn]] void failUnit(std::string_view problem) const {
        m_table.ask(m_table.titleLine(),
                    fmt::format("{} {}. Give time_units = \"s\", or the like of \"days since 1950-01-01\"",
                                m_table.label(m_times.columns[0]), problem),
                    "time_units");
    }

    /// Whether they are all like 2005011200, and so may start with a year of two digits.
    [[nodiscard]] bool arePackedDates(const std::vector<double>& sorted) const {
        return sorted.size() >= 20 && std::ranges::all_of(sorted, [](double number) {
                   return DateText::parse(fmt::format("20{:010.0f}", number)).has_value();
               });
    }

    void readNumbers() {
        const Column column = m_times.columns[0];
        const Title& title = m_table.title(column);
        Title given;
        given.addUnit(m_keys.timeUnits);
        std::optional<Unit> declared = given.unit;
        std::optional<double> epoch = given.unit ? given.epoch : title.epoch;
        if (!given.unit && title.has("year"))
            failUnit("counts from a New Year, but does not say which");
        if (!given.unit && !title.has("julian mjd"))
            declared = m_table.unit(column, Dimension::Time, {record::Time, TableHeading::anyMeaning}, "time_units");
        for (const TableHeading::Declaration& line : m_table.heading().declarations)
            epoch = !epoch && !given.unit && line.says.unit == declared ? line.says.epoch : epoch;
        const Unit unit = declared.value_or(*unitSpelt("s"));
        std::vector<double> sorted;
        eachRow([&](const TextRow& row) {
            const std::optional<double> seconds = m_table.number(row, column, unit);
            return seconds && std::isfinite(*seconds) ? std::optional(sorted.emplace_back(*seconds)) : std::nullopt;
        });
        std::ranges::sort(sorted);
        m_times.unit = unit.name;
        if (sorted.empty())
            return;
        double scale = 1;
        if (epoch) {
            m_times.unit += " since " + formatUtc(*epoch);
        } else if (sorted.front() > 3e8) { // No tsunami lasts ten years.
            if (!given.unit && unit.scale != 1 && unit.name != "ms")
                failUnit("counts from a date, but does not say which");
            if (!declared && arePackedDates(sorted))
                failUnit("may hold dates whose years have two digits, which need all four");
            epoch = 0;
            scale = !declared && sorted.front() > 3e11 ? 1e-3 : 1;
            m_times.unit = (scale == 1 ? unit.name : "ms") + " since " + formatUtc(0);
        } else if (const auto origin = declared ? std::nullopt : originOfDays(sorted)) {
            std::tie(epoch, m_times.unit) = *origin;
            scale = day;
        }
        m_times.dated = epoch.has_value();
        for (std::optional<double>& seconds : m_times.seconds)
            if (seconds && epoch)
                seconds = scale == day ? std::round(*seconds * scale + *epoch) : *seconds * scale + *epoch;
        if (epoch == 0)
            m_offsets.assign(m_times.seconds.size(), 0.0);
    }

    void addClock() {
        m_offsets.resize(m_times.seconds.size());
        for (const Column column : std::span(m_times.columns).subspan(std::max<std::size_t>(m_parts, 1))) {
            const Title& title = m_table.title(column);
            const bool counted = title.unit || title.has("hh mm");
            const double scale = title.has("mm")   ? 60
                                 : title.has("hh") ? 3600
                                                   : title.unit.value_or(Unit{.scale = day}).scale;
            double largest = 0;
            for (const TextRow& row : m_table.rows())
                largest = std::max(largest, parseCell(row.cell(column)).value_or(0));
            for (std::size_t index = 0; index < m_times.seconds.size(); ++index) {
                const TextRow& row = m_table.rows()[index];
                const std::optional<double> number = parseCell(row.cell(column));
                // Fractions are a spreadsheet's parts of a day. Whole numbers are "hhmm", which may have lost its
                // zeros.
                const bool plain = number && (counted || (largest <= 1 && row.cell(column) != "0001"));
                const std::string text = number && largest >= 100 && *number == std::floor(*number)
                                             ? fmt::format("{:0{}.0f}", *number, largest > 2400 ? 6 : 4)
                                             : row.cell(column);
                const std::optional<DateText> clock = plain ? std::nullopt : DateText::parse("1970-01-01 " + text);
                if (clock && clock->ambiguousZone && m_keys.timeZone.empty())
                    failZone(row.line, text.substr(text.size() - 3));
                if (m_times.seconds[index] &&
                    (plain ? !(*number >= 0 && *number * scale <= day) : !clock || text.size() < 4))
                    m_table.fail(row.line, fmt::format("\"{}\" is not a time of day", row.cell(column)));
                if (m_times.seconds[index])
                    *m_times.seconds[index] += plain ? std::round(*number * scale * 10) / 10 : clock->secondsOfDay;
                if (clock && clock->offset)
                    m_offsets[index] = clock->offset;
            }
        }
    }

    /// Empty if nothing names one.
    [[nodiscard]] std::optional<TimeZone> declaredZone() const {
        std::string titled;
        for (const Column column : m_times.columns) {
            const Title& title = m_table.title(column);
            // Over dates, what is in brackets and is no pattern can only be a place.
            const bool place = titled.empty() && m_times.unit.empty() && m_table.heading().zones.empty() &&
                               title.text.find(title.strangeUnit) != std::string::npos;
            titled = !title.zone.empty() ? title.zone : place ? title.strangeUnit : titled;
        }
        std::string heading;
        for (const auto& [other, line] : m_table.heading().zones) {
            const std::optional<TimeZone> one = TimeZone::named(heading);
            const std::optional<TimeZone> two = TimeZone::named(other);
            if (one && two && one->name() != two->name() && m_keys.timeZone.empty() && !TimeZone::named(titled))
                failZone(line, heading + "\" and \"" + other);
            heading = one ? heading : other;
        }
        const std::string name = !m_keys.timeZone.empty()                     ? m_keys.timeZone
                                 : TimeZone::named(titled) || heading.empty() ? titled
                                                                              : heading;
        const std::optional<TimeZone> zone = TimeZone::named(name);
        if (!zone && !name.empty())
            failZone(m_table.titleLine(), name);
        return zone && (titled == "LST" || heading == "LST") ? zone->standard() : zone;
    }

    [[noreturn]] void failZone(int line, const std::string& name) const {
        m_table.ask(line,
                    fmt::format("the times are in \"{}\", which does not say how far that is from UTC. Give "
                                "time_zone = \"-10:00\" or \"Pacific/Honolulu\", or the like",
                                name),
                    "time_zone");
    }

    void moveToUtc() {
        const Columns zones = m_keys.timeZone.empty() ? zoneColumns(m_table) : Columns();
        const auto hasOwn = [&](std::size_t index) { return m_offsets[index] || !m_times.seconds[index]; };
        bool open = false;
        for (std::size_t index = 0; index < m_offsets.size(); ++index)
            open = open || !hasOwn(index);
        const std::optional<TimeZone> declared = open && zones.empty() ? declaredZone() : std::nullopt;
        m_times.zone = declared ? declared->name() : !open || !zones.empty() ? "as each row says" : "";
        std::optional<double> before;
        std::string rowZone;
        TimeZone zone = declared.value_or(TimeZone());
        for (std::size_t index = 0; index < m_offsets.size(); ++index) {
            std::optional<double>& seconds = m_times.seconds[index];
            if (const TextRow& row = m_table.rows()[index];
                !hasOwn(index) && !zones.empty() && row.cell(zones[0]) != rowZone) {
                const std::optional<TimeZone> own = TimeZone::named(rowZone = row.cell(zones[0]));
                if (!own)
                    failZone(row.line, rowZone);
                zone = *own;
            }
            if (seconds)
                before = seconds = m_offsets[index] ? *seconds - *m_offsets[index] : zone.toUtc(*seconds, before);
            if (seconds && !(std::abs(*seconds) < 2e10))
                m_table.fail(m_table.rows()[index].line, "the time is centuries from now");
        }
        if (!open && std::ranges::all_of(m_offsets, [](auto offset) { return offset.value_or(0) == 0; }))
            m_times.zone = "UTC";
    }

    const TitledTable& m_table;
    const wave::RecordKeys& m_keys;
    RecordTimes m_times;
    std::size_t m_parts = 0;                      ///< How many of the columns are the year, the month and so on.
    std::vector<std::optional<double>> m_offsets; ///< By row, where a cell names its own zone.
};

} // namespace

RecordTimes readRecordTimes(const TitledTable& table, const wave::RecordKeys& keys) {
    return TimeReader(table, keys).read();
}

} // namespace lamina::io
