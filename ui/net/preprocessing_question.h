#pragma once

#include "ui/net/setup.h"
#include "ui/workspace/banner.h"

class QComboBox;

namespace lamina::ui {

class NetWorkspace;

/// Asks how a model's images are prepared, where nothing says. It keeps nothing from running, and asks once for a file.
class PreprocessingQuestion final : public Banner {
public:
    explicit PreprocessingQuestion(NetWorkspace& workspace);

private:
    void answer();
    void refresh();

    NetWorkspace& m_workspace;
    QComboBox* m_presets;
};

/// The name of the preset that the user has chosen for this model; empty if none. Any thread.
std::string answeredPreset(const std::filesystem::path& model);

} // namespace lamina::ui
