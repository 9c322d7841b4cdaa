#include "tools/command/info.h"

#include <iostream>

#include "tools/command/json.h"

namespace command {

void Info::add_options(Options& options) {
  options.set_examples({"foveal info --json"});
  options.add_flag("--variants", "Also list the compiled kernels",
                   [this] { lists_variants_ = true; });
}

void Info::print(bool is_json) const {
  Json document{{"version", foveal_version()}};
  std::string text = std::string("foveal ") + foveal_version() + '\n';
  const auto add = [&](const support::Device& device) {
    document["devices"].push_back(device_json(device));
    text += device.description() + '\n';
  };
  add(support::Device("cpu", 0));
  try {
    add(support::Device("cuda", 0));
  } catch (const std::runtime_error& error) {
    document["cuda_error"] = error.what();
    text += std::string(error.what()) + '\n';
  }
  for (size_t index = 0; lists_variants_ && foveal_variant_name(index) != nullptr; ++index) {
    document["variants"].push_back(foveal_variant_name(index));
    text += std::string(foveal_variant_name(index)) + '\n';
  }
  if (is_json) {
    print_json(document);
  } else {
    std::cout << text;
  }
}

}  // namespace command
