#pragma once

#include <stdexcept>

namespace lamina {

/// A file, option or placement that cannot be used. The message is for the user and names the cause.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A run that failed on good input: a driver error, no memory, a full disk, divergence.
class RunError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

} // namespace lamina
