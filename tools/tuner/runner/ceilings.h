// The rates that no kernel on a device can pass.
#pragma once

#include "tools/support/device.h"

namespace runner {

struct Ceilings {
  double bytes_per_second;  // Of a large copy: read plus written.
  double flops;             // float32; a fused multiply-add counts as two.
};

Ceilings measure_ceilings(const support::Device& device);

}  // namespace runner
