#pragma once

#include "core/remote/hosts.h"

namespace lamina::cli {

/// Puts ssh's questions to the terminal. Empty if there is none.
remote::Asker terminalAsker();

/// Whether it is waiting for an answer, so that nothing may be drawn over its question.
bool isAsking();

} // namespace lamina::cli
