#include "generators/repack/repack.h"
#include "schedules/common/directives.h"

namespace foveal {

// Knobs: threads per block. One flat index keeps warps full however short the rows are.
void schedule_gpu(Repack& p, const Knobs& knobs) {
  const Halide::Var flat("flat"), block("block"), thread("thread");
  // One long row needs no division, and has loads to spare for several in flight.
  constexpr int kTurns = 4;
  const Halide::OutputImageParam buffer = p.output.output_buffer();
  const Halide::Var turn("turn");
  p.output
      .specialize(buffer.dim(1).extent() == 1 && buffer.dim(2).extent() == 1 &&
                  buffer.dim(3).extent() == 1)
      .split(p.x, block, thread, kTurns * knobs["threads"], kGuard)
      .split(thread, turn, thread, knobs["threads"])
      .reorder(turn, thread)
      .unroll(turn)
      .gpu_blocks(block)
      .gpu_threads(thread);
  fuse_all(p.output, {p.x, p.y, p.z, p.w}, flat)
      .gpu_tile(flat, block, thread, knobs["threads"], kGuard);
}

}  // namespace foveal
