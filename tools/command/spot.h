// foveal spot.
#pragma once

#include <foveal/foveal.h>

#include <string>

#include "tools/command/batch.h"

namespace command {

struct SpotRequest {
  Files files;
  std::string layout;  // Of a .npy with three axes. Empty: by its shape.
  foveal_spot_options options{};
};

// Reports each image that fails and goes on. True if none did.
bool run_spot(const Device& device, const SpotRequest& request);

}  // namespace command
