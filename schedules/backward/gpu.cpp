#include "schedules/backward/stages.h"

namespace foveal {
namespace {

// Knobs: threads per block. The first loop is not fused: Halide would lose its bounds.
Spread over_threads(const Knobs& knobs) {
  return
      [threads = knobs["threads"]](Halide::Func func, const std::vector<Halide::VarOrRVar>& loops) {
        const Halide::Var block("block"), tile("tile"), thread("thread");
        const std::vector<Halide::VarOrRVar> between(loops.begin() + 1, loops.end() - 1);
        func.split(loops.front(), tile, thread, threads, kGuard);
        if (between.size() > 1) {
          fuse_all(func, between, block);
        } else {
          func.rename(between.front(), block);
        }
        func.reorder(thread, block, tile)
            .gpu_threads(thread)
            .gpu_blocks(block, tile, loops.back())
            .never_partition_all();
        return Halide::LoopLevel(func, thread);
      };
}

}  // namespace

void schedule_gpu(GazeGradient& p, const Knobs& knobs) { schedule_stages(p, over_threads(knobs)); }
void schedule_gpu(LevelGradient& p, const Knobs& knobs) { schedule_stages(p, over_threads(knobs)); }
void schedule_gpu(PyramidGradient& p, const Knobs& knobs) {
  schedule_stages(p, over_threads(knobs));
}

}  // namespace foveal
