// quantile of float32 rows at q = 0.95, beside its peers, and of float64; and on other data, types
// and axes.
#include <array>

#include "bench/harness.h"

namespace bench {
namespace {

struct Job {
  std::string values;  // A workload.
  std::vector<double> q{0.95};
  int32_t axis = -1;
};

void add_job(const std::string& name, const Job& job) {
  add(name, 2, [=](Device& device) -> Call {
    const Tensor x = device.workload(job.values);
    const auto with_axis = [](const int32_t& axis) {
      foveal::QuantileOptions options;
      options.axes = &axis;
      options.axis_count = 1;
      return options;
    };
    const foveal_quantile_options asked = with_axis(job.axis);
    const Tensor y = device.output(foveal_quantile_query, x.get(), job.q.size(), &asked);
    return [=, &device] {
      const foveal_quantile_options options = with_axis(job.axis);
      check(foveal_quantile(device.context.get(), x.get(), job.q.data(), job.q.size(), y.get(),
                            &options));
    };
  });
}

}  // namespace

// quantile/GROUP/SHAPE/DATA
void add_quantile_benchmarks() {
  constexpr int64_t kM = 1 << 20;
  const std::array<std::vector<int64_t>, 7> standard{
      {{4 * kM, 8}, {kM, 32}, {65536, 256}, {4096, 4096}, {64, kM}, {1, 16 * kM}, {1, 64 * kM}}};
  for (const auto& shape : standard) {
    const std::string size = joined(shape);
    const std::string name = "quantile/standard/" + size + "/normal";
    add_job(name, {"normal:" + size});
    add_peer(name, "cpu", "quantile:numpy", "normal:" + size);
    add_peer(name, "cuda", "quantile:gpu", "normal:" + size);
    const std::string wide = "quantile/float64/" + size + "/normal";
    add_job(wide, {"float64:" + size});
    add_peer(wide, "cpu", "quantile:numpy", "float64:" + size);
    for (const std::string data : {"constant", "sorted", "two_valued", "heavy_tailed"}) {
      add_job(std::string("quantile/data/").append(size).append("/").append(data),
              {std::string(data).append(":").append(size)});
    }
  }
  for (const int64_t length : {9, 33, 65, 129, 257, 1000, 4097, 10000, 50000, 200000}) {
    const std::string size = joined({16 * kM / length, length});
    add_job("quantile/between/" + size + "/normal", {"normal:" + size});
  }
  for (const std::string size : {"1048576x32", "4096x4096", "1x16777216"}) {
    add_job("quantile/more/" + size + "/five_q", {"normal:" + size, {0.01, 0.25, 0.5, 0.75, 0.99}});
    add_job("quantile/more/" + size + "/uint8", {"bytes:" + size});
  }
  add_job("quantile/more/9x2073600/axis_0", {"normal:9x2073600", {0.5}, 0});
  add_job("quantile/more/101x518400/axis_0", {"normal:101x518400", {0.5}, 0});
  add_job("quantile/more/25x2073600/axis_0_uint8", {"bytes:25x2073600", {0.5}, 0});
}

}  // namespace bench
