// foveal conv.
#pragma once

#include <foveal/foveal.h>

#include <string>

#include "tools/command/batch.h"

namespace command {

struct ConvRequest {
  Files files;
  std::string weight, bias;
  std::string stride = "1", dilation = "1", padding = "0";  // The weight tells how many axes.
  foveal_conv_options options{};
};

// Reports each image that fails and goes on. True if none did.
bool run_conv(const Device& device, const ConvRequest& request);

}  // namespace command
