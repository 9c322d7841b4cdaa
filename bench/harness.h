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
using Prepare = std::function<Call(const Device&)>;

// Registers "NAME/cpu/foveal" and "NAME/cuda/foveal". `prepare` is called once for each of `sets`
// sets of tensors, which take turns so that the cache does not hold them.
void add(const std::string& name, int sets, const Prepare& prepare);
// Only one of the two.
void add_on(const std::string& name, const std::string& device, int sets, const Prepare& prepare);

// Registers "NAME/DEVICE/PEER": a function of bench/peers/, given `workload` and the same threads.
void add_peer(const std::string& name, const std::string& device, const std::string& peer,
              const std::string& workload);

// Like "3x224x224".
std::string joined(const std::vector<int64_t>& numbers);

// An array of bench/peers/workloads.py.
const support::Raster& workload(const std::string& name);

void add_spot_benchmarks();
void add_label_benchmarks();
void add_conv_benchmarks();
void add_quantile_benchmarks();
void add_foveation_benchmarks();

}  // namespace bench
