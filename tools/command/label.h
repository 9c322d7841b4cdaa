// foveal label.
#pragma once

#include <foveal/foveal.h>

#include <string>

#include "tools/command/batch.h"

namespace command {

struct LabelRequest {
  Files files;
  std::string intensity;
  bool fill_holes = false;
  int64_t keep_largest = -1;       // All.
  foveal_label_options options{};  // A connectivity of 0 was not given.
};

// Reports each image that fails and goes on. True if none did.
bool run_label(const Device& device, const LabelRequest& request);

}  // namespace command
