#pragma once

#include "ui/workspace/banner.h"

#include <functional>
#include <memory>

class QLabel;

namespace lamina::ui {

class EditBackup;

/// Offers the work that a crash or a logout has left behind, one backup at a time. What is not answered is offered at
/// the next start.
class RecoveryBar final : public Banner {
public:
    explicit RecoveryBar(std::function<void(std::shared_ptr<EditBackup>)> restore);

    /// Hides it if there is no other.
    void offerNext();

private:
    QLabel* m_text;
    std::shared_ptr<EditBackup> m_offered;
};

} // namespace lamina::ui
