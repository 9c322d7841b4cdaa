// The family "taps", for filters on signals. A block copies a stretch of one and the whole filter
// to shared memory. A thread takes neighbouring outputs, so that each value it loads serves all of
// them.
//
// Knobs:
//   tile_x     outputs per thread; an odd number keeps threads on different banks
//   threads_x  threads per block
//   registers  the most that a thread may take, which only the assembler is told
#pragma once

#include "generators/conv/conv.h"
#include "schedules/common/directives.h"

namespace foveal {

inline void schedule_taps(Conv& p, const Knobs& knobs) {
  constexpr int kStrip = 8;  // Taps that share their loads.
  const int tile = knobs["tile_x"], threads = knobs["threads_x"];
  const Halide::Var block("block"), thread("thread"), round("round"), in_tile("in_tile");
  const Halide::RVar in_strip("in_strip");
  const auto share = [&](Halide::Func func, int width) {
    func.compute_at(p.output, block).store_in(Halide::MemoryType::GPUShared).never_partition_all();
    for (const Halide::Var& axis : func.args()) {
      if (!axis.same_as(p.x) && !axis.same_as(p.kx)) func.bound_extent(axis, 1);
    }
    if (width > 0) func.bound_extent(p.x, width);
    return func;
  };

  p.output.bound(p.y, 0, 1)
      .bound(p.z, 0, 1)
      .bound(p.c, 0, 1)
      .split(p.x, block, thread, tile * threads, kGuard)
      .split(thread, round, thread, threads)
      .reorder(round, p.y, p.z, p.c, thread, block, p.g, p.n)
      .unroll(round)
      .gpu_threads(thread)
      .gpu_blocks(block, p.g, p.n)
      .never_partition_all();
  // Through shared memory, so that a warp stores neighbouring outputs.
  share(p.total, tile * threads)
      .split(p.x, thread, in_tile, tile, kRoundUp)
      .unroll(in_tile)
      .gpu_threads(thread);

  p.product.compute_at(p.total, thread)
      .store_in(Halide::MemoryType::Register)
      .bound_extent(p.x, tile)
      .unroll(p.x);
  p.product.update()
      .split(p.at_x, p.at_x, in_strip, kStrip, kGuard)
      .reorder(p.x, in_strip, p.at_x)
      .unroll(p.x)
      .unroll(in_strip);
  Halide::Func strip = p.padded.in();
  strip.bound_extent(p.x, tile + kStrip - 1);
  unroll_into_registers(strip, {p.product, p.at_x}, {p.x});

  // Behind a guard, each load would wait for the one before it.
  const Halide::Var rounds("rounds");
  share(p.padded, 0)
      .split(p.x, rounds, thread, (tile + 1) * threads, kRoundUp)
      .split(thread, round, thread, threads)
      .reorder(round, rounds, thread)
      .unroll(round)
      .gpu_threads(thread);
  share(p.filters, 0)
      .split(p.kx, round, thread, threads, kGuard)
      .reorder(round, thread)
      .gpu_threads(thread);
}

}  // namespace foveal
