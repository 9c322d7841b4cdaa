// What --json prints. nlohmann's JSON is slow to compile, so only json.cpp includes it.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "tools/command/text.h"

namespace command {

struct JsonEntry {
  using Value = std::variant<int64_t, uint64_t, double, std::string, std::vector<int64_t>,
                             std::vector<std::string>>;

  std::string pointer;  // As in RFC 6901: like "/images/0/count", or "/variants/-" to append.
  Value value;
};

// A document, in the order of its keys.
using Json = std::vector<JsonEntry>;

// With its shortest digits. JSON has no numbers for "NaN", "Infinity" and "-Infinity".
template <typename Real>
JsonEntry::Value real_json(Real value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  return parse_number<double>(number_text(value));
}

// Puts `part` at `pointer`.
void nest(Json& document, const std::string& pointer, const Json& part);

// One line of ASCII on standard output.
void print_json(const Json& document);

}  // namespace command
