// Registers foveal's calls and their peers with Google Benchmark, timed the same way.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tools/support/timer.h"

namespace bench {

using support::Call;
using support::check;
using support::Device;
using support::Tensor;

// Registers "NAME/cpu/foveal" and "NAME/cuda/foveal". `prepare` is called once for each of `sets`
// sets of tensors, which take turns so that the cache does not hold them.
void add(const std::string& name, int sets, const std::function<Call(const Device&)>& prepare);

// Registers "NAME/DEVICE/PEER": a function of bench/peers/, given `workload` and the same threads.
void add_peer(const std::string& name, const std::string& device, const std::string& peer,
              const std::string& workload);

// An array of bench/peers/workloads.py.
const support::Raster& workload(const std::string& name);

void add_spot_benchmarks();
void add_label_benchmarks();

}  // namespace bench
