// foveal quantile.
#pragma once

#include <foveal/foveal.h>

#include <vector>

#include "tools/command/batch.h"

namespace command {

struct QuantileRequest {
  Files files;
  std::vector<double> q;
  std::vector<int32_t> axes;  // None means all.
  foveal_quantile_options options{};
};

// Reports each file that fails and goes on. True if none did.
bool run_quantile(const Device& device, const QuantileRequest& request);

}  // namespace command
