#pragma once

#include <string>

namespace bench {

// Sends a line to `$FOVEAL_PYTHON -m peers`, which starts on first use, and returns its answer.
// Throws std::runtime_error if the request failed.
std::string ask_python(const std::string& request);

}  // namespace bench
