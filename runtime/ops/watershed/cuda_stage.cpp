// The watershed on the GPU: sizes scratch and queues kernels.
#include <string>

#include "runtime/core/call.h"
#include "runtime/cuda/embed.h"
#include "runtime/ops/watershed/cuda/plan.h"

FOVEAL_EMBEDDED(fvl_watershed_stage)

void foveal::flood_on_gpu(Call& call, FloodJob job) {
  using namespace cuda;
  static Module module{fvl_watershed_stage_fatbin};
  const int64_t pixels = job.pixels();
  const Scratch<uint64_t> edges = make_scratch<uint64_t>(call, pixels);
  const Scratch<int32_t> lists = make_scratch<int32_t>(call, 2 * pixels + job.most_minima());
  const Scratch<FloodCounts> counts = make_scratch<FloodCounts>(call, 1);
  job.first_edges = edges.get();
  FloodPlan plan{job,
                 divide_up(job.size.width, kFloodTile),
                 {lists.get(), lists.get() + pixels},
                 lists.get() + 2 * pixels,
                 counts.get()};

  const char* suffix = job.type == Heights::kFloat32   ? "_float32"
                       : job.type == Heights::kFloat64 ? "_float64"
                                                       : "_int64";
  const int64_t tiles = int64_t{plan.tiles_x} * divide_up(job.images * job.size.rows(), kFloodTile);
  const Launch per_tile{{tiles, 1, 1}, {kFloodThreads, 1, 1}};
  const Launch together{
      {std::min<int64_t>(call.workers(), tiles), 1, 1}, {kTogetherThreads, 1, 1}, 0, true};
  const auto queue = [&](const std::string& kernel, const Launch& shape) {
    void* argument = &plan;
    launch(module, (kernel + suffix).c_str(), shape, &argument, call.stream());
  };
  call.device().zero(counts.get(), sizeof(FloodCounts), call.stream());
  queue("descend", per_tile);
  queue("shorten_entries", together);
  queue("find_rims", per_tile);
  queue("run_rounds", together);
  queue("finish", per_tile);
}
