// One call of an operation on random data, as tools/kernels/operations.py describes it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/support/timer.h"

namespace runner {

// From words like "x=1x64x56x56".
using Description = std::map<std::string, std::vector<int64_t>>;

struct Workload {
  support::Call call;
  support::Tensor output;  // float32
  size_t bytes;            // Of all that the call reads and writes.
};

// Every workload of one description holds the same values.
Workload make_workload(const support::Device& device, const std::string& kernel,
                       const Description& description);

}  // namespace runner
