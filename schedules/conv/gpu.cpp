#include "generators/conv/im2col.h"
#include "generators/conv/pack_tiles.h"
#include "generators/conv/pack_weights.h"
#include "schedules/common/directives.h"
#include "schedules/conv/gpu_direct.h"
#include "schedules/conv/gpu_gemm.h"
#include "schedules/conv/gpu_taps.h"
#include "schedules/passes/blocked_sums.h"
#include "schedules/passes/lean_barriers.h"
#include "schedules/passes/thread_registers.h"
#include "schedules/passes/whole_tiles.h"

namespace foveal {
namespace {

bool is_gemm(const Knobs& knobs) { return knobs.has("gemm") || knobs.has("split"); }

// How a blocked sum is best kept depends on how the assembler then places its registers. These two
// kinds of variant measured fastest with a plan of their own, and with the bias last.
bool stores_fours(const Knobs& knobs) { return is_gemm(knobs) && knobs.has("store4"); }
bool has_small_parts(const Knobs& knobs) {
  return knobs.has("split") && knobs["tile_x"] * knobs["tile_c"] <= 16;
}

}  // namespace

Conv::Partition gpu_partition(const Window& window, const Halide::Expr& outputs,
                              const Halide::ImageParam& input, const Halide::Expr& workers,
                              const Knobs& knobs) {
  Conv::Partition partition;
  if (knobs.has("taps")) return partition;
  partition.depth = knobs["depth"];
  partition.reach.flat = is_gemm(knobs);
  partition.reach.past_channels = partition.depth > 1 || knobs.has("split");
  if (knobs.has("split")) partition.parts = gemm_parts(window, outputs, input, workers, knobs);
  partition.bias_last = knobs.has("blocked") && (stores_fours(knobs) || has_small_parts(knobs));
  return partition;
}

void schedule_gpu(Conv& p, const Knobs& knobs) {
  if (is_gemm(knobs)) {
    GemmSchedule(p, knobs).apply();
  } else if (knobs.has("taps")) {
    schedule_taps(p, knobs);
  } else {
    DirectSchedule(p, knobs).apply();
  }
}

void add_gpu_passes(const Conv& p, const Knobs& knobs, Halide::Pipeline pipeline) {
  if (!knobs.has("taps")) {
    pipeline.add_custom_lowering_pass(new ThreadRegisters(p.product.name()));
    pipeline.add_custom_lowering_pass(new LeanBarriers);
    pipeline.add_custom_lowering_pass(new WholeTiles(p.product.name()));
  }
  if (!p.partition.blocked) return;
  BlockedSums::Plan plan{kLongestBlock, kLongestBlock / 3};  // Short pieces fill a block well.
  plan.alignment = stores_fours(knobs) ? 4 : 1;
  plan.spares_short = has_small_parts(knobs);
  pipeline.add_custom_lowering_pass(new BlockedSums(p.product.name(), plan));
}

// A thread takes a pixel of one channel through all the taps, so it works out its place only once.
// Knobs: threads per block.
void schedule_gpu(Im2col& p, const Knobs& knobs) {
  const Halide::Var flat("flat"), block("block"), thread("thread");
  p.output.reorder(p.tap, p.x, p.y, p.z).never_partition_all();
  fuse_all(p.output, {p.x, p.y, p.z, p.ci}, flat)
      .gpu_tile(flat, block, thread, knobs["threads"], kGuard)
      .gpu_blocks(p.n);
}

// Knobs: threads per block, a weight each.
void schedule_gpu(PackWeights& p, const Knobs& knobs) {
  const Halide::Var flat("flat"), block("flat_block"), thread("thread");
  fuse_all(p.output, {p.lane, p.row, p.block, p.g}, flat)
      .gpu_tile(flat, block, thread, knobs["threads"], kGuard);
}

// Knobs: threads per block, a word each.
void schedule_gpu(PackTiles& p, const Knobs& knobs) {
  const Halide::Var flat("flat"), block("block"), thread("thread");
  fuse_all(p.output, {p.word, p.tile, p.step, p.g}, flat)
      .gpu_tile(flat, block, thread, knobs["threads"], kGuard);
}

}  // namespace foveal
