// What --json prints.
#pragma once

#include <nlohmann/json.hpp>

#include "tools/support/device.h"

namespace command {

using Json = nlohmann::ordered_json;

// With its shortest digits. JSON has no numbers for "NaN", "Infinity" and "-Infinity".
Json float_json(float value);

Json device_json(const support::Device& device);

// One line of ASCII on standard output.
void print_json(const Json& document);

}  // namespace command
