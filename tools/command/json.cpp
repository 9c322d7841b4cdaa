#include "tools/command/json.h"

#include <iostream>

#include "tools/command/text.h"

namespace command {

Json float_json(float value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  return parse_number<double>(number_text(value));
}

Json device_json(const support::Device& device) {
  const char* name = nullptr;
  support::check(foveal_context_device_name(device.context(), &name));
  return {{"type", device.location().type == FOVEAL_CPU ? "cpu" : "cuda"}, {"name", name}};
}

void print_json(const Json& document) {
  std::cout << document.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace)
            << '\n';
}

}  // namespace command
