#include "schedules/backward/stages.h"

namespace foveal {
namespace {

// Knobs: threads per block, which take as many points of a row.
Spread over_threads(const Knobs& knobs) {
  constexpr int kTableThreads = 128;
  const Halide::Var block("block"), thread("thread");
  const auto flat = [=](Halide::Func func, Loops loops) {
    const Halide::VarOrRVar batch = loops.back();
    if (loops.size() > 2) loops.pop_back();
    fuse_all(func, loops, block)
        .gpu_tile(block, thread, kTableThreads, kGuard)
        .never_partition_all();
    if (loops.back().name() != batch.name()) func.gpu_blocks(batch);
  };
  const auto by_rows = [=, threads = knobs["threads"]](Halide::Func func, const Loops& loops) {
    func.split(loops.front(), block, thread, threads, kGuard).gpu_threads(thread);
    if (loops.size() > 3) func.fuse(block, loops[1], block);
    func.gpu_blocks(block, loops.end()[-2], loops.back()).never_partition_all();
    return Halide::LoopLevel(func, thread);
  };
  const auto by_tiles = [=](Halide::Func func, const Loops& loops) {
    const Halide::Var row("row");
    func.tile(loops[0], loops[1], block, loops[1], thread, row, 8, 8, kGuard)
        .fuse(block, loops[1], block);
    func.gpu_threads(thread, row).gpu_blocks(block, loops[2], loops[3]).never_partition_all();
    return Halide::LoopLevel(func, thread);
  };
  return {flat, by_rows, by_tiles};
}

}  // namespace

// A block keeps its tables in shared memory, whose addresses take fewer registers.
void schedule_gpu(GazeGradient& p, const Knobs& knobs) {
  const Halide::Var item("item"), thread("thread");
  const int threads = knobs["threads"];
  schedule_stages(p, over_threads(knobs));
  for (int axis = 0; axis < 2; ++axis) {
    const int halves = axis == 0 ? threads / p.density : GazeGradient::kStripRows;
    p.pair[axis]
        .compute_at(p.part.in(), Halide::Var("block"))
        .store_in(Halide::MemoryType::GPUShared)
        .bound(p.spot, 0, p.spots)
        .bound_extent(p.pixel, 2 * halves)
        .reorder(p.field, p.level, p.spot, p.pixel)
        .fuse(p.spot, p.pixel, item)
        .split(item, item, thread, threads, kGuard)
        .gpu_threads(thread)
        .never_partition_all();
  }
}

// A block is one warp, and owns a row of the level.
void schedule_gpu(LevelGradient& p, const Knobs& knobs) {
  p.output.gpu_single_thread();  // It does nothing, but would ask for the host's memory.
  p.output.update()
      .gpu_blocks(schedule_visits(p), p.n)
      .allow_race_conditions()
      .gpu_threads(p.visit[1]);
  p.column.in().store_in(Halide::MemoryType::GPUShared).gpu_threads(p.x);
  schedule_stages(p, over_threads(knobs), {p.column.in(), p.x});
}

void schedule_gpu(PyramidGradient& p, const Knobs& knobs) {
  over_threads(knobs).flat(p.output, {p.x, p.y, p.c, p.n});
}

}  // namespace foveal
