#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace lamina::fpga {

/// A board as users write it: `NAME,key=value,flag`. Every function throws InputError, quoting the text.
class Settings {
public:
    explicit Settings(const std::string& text);

    /// As it was typed; empty if the text starts with a setting.
    [[nodiscard]] const std::string& name() const { return m_name; }

    std::optional<std::string> text(const std::string& key);
    std::optional<double> number(const std::string& key, double least, double most);
    std::optional<int> whole(const std::string& key, int least, int most);
    /// `key` alone is on.
    std::optional<bool> flag(const std::string& key);

    /// Objects to any key that has not been asked for.
    void finish() const;
    [[noreturn]] void fail(const std::string& problem) const;

private:
    std::string m_text;
    std::string m_name;
    std::map<std::string, std::string> m_values;
    std::vector<std::string> m_known;
};

std::string lowerCased(std::string text);

} // namespace lamina::fpga
