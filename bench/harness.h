// Registers foveal's calls and their peers with Google Benchmark, timed the same way.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tools/support/text.h"
#include "tools/support/timer.h"

namespace bench {

using foveal::check;
using foveal::Tensor;
using support::Call;

// One benchmark's context, and tensors that last as long as it does.
class Device {
 public:
  explicit Device(foveal::Context opened) : context(std::move(opened)) {}

  // An array of bench/peers/workloads.py.
  Tensor workload(const std::string& name);

  // What a _query function describes.
  template <typename Query, typename... Arguments>
  Tensor output(Query query, Arguments... arguments) {
    foveal_spec spec{};
    check(query(arguments..., &spec));
    return tensors_.emplace_back(context.allocate(spec));
  }

  foveal::Context context;

 private:
  std::vector<Tensor> tensors_;
};

using Prepare = std::function<Call(Device&)>;

// Registers "NAME/cpu/foveal" and "NAME/cuda/foveal". `prepare` is called once for each of `sets`
// sets of tensors, which take turns so that the cache does not hold them.
void add(const std::string& name, int sets, const Prepare& prepare);
// Only one of the two.
void add_on(const std::string& name, const std::string& device, int sets, const Prepare& prepare);

// Registers "NAME/DEVICE/PEER": a function of bench/peers/, given `workload` and the same threads.
void add_peer(const std::string& name, const std::string& device, const std::string& peer,
              const std::string& workload);

// Like "3x224x224".
inline std::string joined(const foveal::Shape& numbers) { return support::joined(numbers, "x"); }

void add_spot_benchmarks();
void add_filter_benchmarks();
void add_objects_benchmarks();
void add_label_benchmarks();
void add_conv_benchmarks();
void add_quantile_benchmarks();
void add_foveation_benchmarks();

}  // namespace bench
