#include "schedules/backward/stages.h"

namespace foveal {
namespace {

// Knobs: threads per block.
Spread spread(const Knobs& knobs) {
  return [threads = knobs["threads"]](Halide::Func func, std::vector<Halide::VarOrRVar> loops) {
    const Halide::Var block("block"), thread("thread");
    const Halide::VarOrRVar batch = loops.back();
    loops.pop_back();
    fuse_all(func, loops, block)
        .gpu_tile(block, thread, threads, kGuard)
        .gpu_blocks(batch)
        .never_partition_all();
    return Halide::LoopLevel(func, thread);
  };
}

}  // namespace

void schedule_gpu(GazeGradient& p, const Knobs& knobs) { schedule_stages(p, spread(knobs)); }
void schedule_gpu(LevelGradient& p, const Knobs& knobs) { schedule_stages(p, spread(knobs)); }
void schedule_gpu(PyramidGradient& p, const Knobs& knobs) { schedule_stages(p, spread(knobs)); }

}  // namespace foveal
