#include "core/io/text/toml_comments.h"

#include "core/io/text/text_lines.h"
#include "core/io/text/toml_file.h"

#include <climits>
#include <map>
#include <ranges>
#include <sstream>
#include <unordered_map>
#include <utility>

namespace lamina::io {
namespace {

/// A heading, or a key with its value. All but `code` and `beside` are whole lines.
struct Statement {
    std::string key; ///< Empty for a heading.
    std::string above;
    std::string code;   ///< Without its comments.
    std::string within; ///< Those lines of a long value, but the last, that have comments.
    std::string beside; ///< The last line's comment.

    [[nodiscard]] bool hasComments() const { return !above.empty() || !within.empty() || !beside.empty(); }
};

struct Table {
    std::string heading; ///< Empty for the top of the file.
    std::vector<Statement> statements;
    std::map<std::string, std::string> values; ///< By key, spelt in one way.
    std::string tail;                          ///< Comments that hang from its last line.

    [[nodiscard]] bool hasComments() const {
        return !tail.empty() || std::ranges::any_of(statements, &Statement::hasComments);
    }
};

std::string bare(std::string_view text) {
    std::string letters(text);
    std::erase_if(letters,
                  [](char letter) { return std::string_view(" \t\n\"'[]").find(letter) != std::string::npos; });
    return letters;
}

std::string commentedOut(const std::string& code) {
    std::string lines;
    std::istringstream stream(code);
    for (std::string line; std::getline(stream, line);)
        lines += (trimmed(line).starts_with('#') ? "" : "# ") + std::string(trimmed(line)) + '\n';
    return lines;
}

/// Valid TOML, taken apart line by line: toml++ keeps no comments.
class Outline {
public:
    explicit Outline(const std::string& text) {
        std::istringstream stream(text);
        for (std::string line; std::getline(stream, line);)
            add(line.ends_with('\r') ? line.substr(0, line.size() - 1) : line);
        if (m_loose.starts_with('#') && m_loose.find("\n\n") == std::string::npos)
            m_loose += '\n';
        endTable();
        footer = takeComments();
    }

    std::string header;
    std::vector<Table> tables{1};
    std::string footer;

private:
    void add(const std::string& line) {
        const bool continues = m_depth > 0 || !m_quote.empty();
        const std::size_t comment = scan(line);
        const std::string code = line.substr(0, comment);
        if (!continues && trimmed(code).empty()) {
            m_loose += std::string(trimmed(line)) + '\n';
            return;
        }
        if (!continues)
            begin(code);
        Statement& statement = tables.back().statements.back();
        const std::size_t end = comment == line.size() ? comment : code.find_last_not_of(" \t") + 1;
        statement.code += (continues ? "\n" : "") + code.substr(0, end);
        if (m_depth > 0 || !m_quote.empty()) {
            statement.within += comment < line.size() ? commentedOut(line) : "";
            return;
        }
        statement.beside = line.substr(end);
        if (statement.key.empty())
            return;
        const std::string value = bare(statement.code.substr(statement.code.find('=') + 1));
        const std::optional<double> number = parseCell(value);
        tables.back().values[statement.key] = number ? fmt::format("{}", *number) : value;
    }

    void begin(const std::string& code) {
        if (tables.size() == 1 && tables[0].statements.empty())
            header = takeComments();
        const bool isHeading = trimmed(code).starts_with('[');
        if (isHeading) {
            endTable();
            m_loose.erase(0, m_loose.find('#'));
            tables.push_back({bare(code)});
        }
        tables.back().statements.push_back({isHeading ? "" : bare(code.substr(0, code.find('='))), takeComments()});
    }

    void endTable() {
        if (const std::size_t gap = m_loose.find("\n\n"); m_loose.starts_with('#') && gap != std::string::npos) {
            tables.back().tail = m_loose.substr(0, gap + 1);
            m_loose.erase(0, gap + 1);
        }
    }

    std::string takeComments() {
        const std::string lines = std::exchange(m_loose, {});
        return lines.find('#') == std::string::npos ? "" : lines;
    }

    /// Follows a line's strings and brackets. Returns where its comment starts, or else its length.
    std::size_t scan(std::string_view line) {
        for (std::size_t at = 0; at < line.size(); ++at) {
            const char letter = line[at];
            if (m_quote.empty()) {
                if (letter == '#')
                    return at;
                m_depth += (letter == '[' || letter == '{') - (letter == ']' || letter == '}');
                if (letter == '"' || letter == '\'') {
                    m_quote.assign(line.substr(at).starts_with(std::string(3, letter)) ? 3 : 1, letter);
                    at += m_quote.size() - 1;
                }
            } else if (letter == '\\' && m_quote[0] == '"') {
                ++at;
            } else if (line.substr(at).starts_with(m_quote)) {
                if (m_quote.size() == 3) // It may end with quotes of its own.
                    at = std::min(line.find_first_not_of(letter, at), line.size()) - 1;
                m_quote.clear();
            }
        }
        return line.size();
    }

    std::string m_loose; ///< Comments and blank lines since the last statement.
    std::string m_quote; ///< What would end the string that is open.
    int m_depth = 0;
};

/// Finds the table most like another, among those that share a value with it.
class TableIndex {
public:
    struct Match {
        const Table* table = nullptr;
        std::size_t likeness = 0;
    };

    explicit TableIndex(const std::vector<Table>& tables) {
        for (const Table& table : tables) {
            m_kinds[table.heading].push_back(&table);
            m_twins.try_emplace(signatureOf(table), &table);
            for (const auto& [key, value] : table.values)
                m_holders[termOf(table, key, value)].push_back(&table);
        }
    }

    /// Null unless there is just one with that heading.
    [[nodiscard]] const Table* only(const std::string& heading) const {
        const auto kind = m_kinds.find(heading);
        return kind != m_kinds.end() && kind->second.size() == 1 ? kind->second.front() : nullptr;
    }

    /// The first of equals.
    [[nodiscard]] Match likest(const Table& table) const {
        if (const auto twin = m_twins.find(signatureOf(table)); twin != m_twins.end())
            return {twin->second, likeness(table, table)};
        Match best;
        for (const auto& [key, value] : table.values) {
            const auto holders = m_holders.find(termOf(table, key, value));
            if (holders == m_holders.end())
                continue;
            // A value that a crowd shares tells little, and going through the crowd for each would take its square.
            for (const Table* other : holders->second | std::views::take(mostCompared))
                if (const std::size_t alike = likeness(table, *other);
                    alike > best.likeness || (alike == best.likeness && other < best.table))
                    best = {other, alike};
        }
        return best;
    }

private:
    static constexpr int mostCompared = 64;

    /// A name outweighs all other values.
    static std::size_t likeness(const Table& one, const Table& other) {
        std::size_t alike = 0;
        for (const auto& [key, value] : one.values)
            if (const auto found = other.values.find(key); found != other.values.end() && found->second == value)
                alike += key == "name" ? 1000 : 1;
        return alike;
    }

    static std::string termOf(const Table& table, const std::string& key, const std::string& value) {
        return table.heading + '\n' + key + '\n' + value;
    }

    static std::string signatureOf(const Table& table) {
        std::string signature = table.heading;
        for (const auto& [key, value] : table.values)
            signature.append("\n").append(key).append("\n").append(value);
        return signature;
    }

    std::map<std::string, std::vector<const Table*>> m_kinds;
    std::unordered_map<std::string, const Table*> m_twins;
    std::unordered_map<std::string, std::vector<const Table*>> m_holders;
};

/// What became of a table, though its kind was reordered, thinned or edited; null if it is gone.
const Table* successorOf(const Table& table, const TableIndex& before, const TableIndex& after) {
    if (!table.values.contains("name") && before.only(table.heading) && after.only(table.heading))
        return after.only(table.heading);
    const auto [likest, alike] = after.likest(table);
    return 2 * alike > table.values.size() && before.likest(*likest).likeness <= alike ? likest : nullptr;
}

std::string retired(const Statement& statement) {
    return statement.above + statement.within + commentedOut(statement.code + statement.beside);
}

std::string merged(const Table& table, const Table& earlier) {
    std::string text = table.heading.empty() ? "" : "\n";
    for (const Statement& statement : table.statements) {
        const auto was = std::ranges::find(earlier.statements, statement.key, &Statement::key);
        text +=
            was == earlier.statements.end() ? statement.code : was->above + was->within + statement.code + was->beside;
        text += '\n';
    }
    for (const Statement& statement : earlier.statements)
        if (statement.hasComments() && std::ranges::count(table.statements, statement.key, &Statement::key) == 0)
            text += retired(statement);
    return text + earlier.tail;
}

/// Empty unless it is TOML, whose comments are then fit for another file.
std::string readIfToml(const std::filesystem::path& file) try {
    static_cast<void>(readToml(file, "file", INT_MAX));
    std::string text;
    for (TextLines lines(file); const std::optional<std::string_view> line = lines.next();)
        text.append(*line) += '\n';
    return text;
} catch (const InputError&) {
    return {};
}

} // namespace

std::string withCommentsOf(const std::filesystem::path& original, const std::string& text) {
    const std::string earlier = original.empty() ? "" : readIfToml(original);
    if (earlier.find('#') == std::string::npos)
        return text;
    const Outline before(earlier);
    const Outline after(text);
    const TableIndex earlierTables(before.tables);
    const TableIndex laterTables(after.tables);
    std::map<const Table*, const Table*> predecessors;
    std::string gone;
    for (const Table& table : before.tables) {
        if (!table.hasComments())
            continue;
        if (const Table* successor = successorOf(table, earlierTables, laterTables);
            successor && predecessors.emplace(successor, &table).second)
            continue;
        gone += '\n';
        for (const Statement& statement : table.statements)
            gone += retired(statement);
        gone += table.tail;
    }
    std::string result;
    std::istringstream remarks(after.header);
    for (std::string line; std::getline(remarks, line);)
        result += before.header.find(line) == std::string::npos ? line + '\n' : "";
    result += before.header;
    const Table none;
    for (const Table& table : after.tables)
        result += merged(table, predecessors.contains(&table) ? *predecessors[&table] : none);
    return result + before.footer + gone;
}

} // namespace lamina::io
