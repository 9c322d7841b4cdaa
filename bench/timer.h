// Ways to time calls that take turns. Both warm them up first.
#pragma once

#include "bench/harness.h"

namespace bench {

// Runs, and returns the seconds that one call took.
using Timer = std::function<double()>;

// By the host's clock.
Timer clock_timer(const std::vector<Call>& calls);

// Replays the calls as one CUDA graph between two events, which leaves the host out.
Timer graph_timer(const Device& device, const std::vector<Call>& calls);

}  // namespace bench
