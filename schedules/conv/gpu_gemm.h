// The families "gemm" and "split": a block copies a slice of the columns and of the filters to
// shared memory, and each thread multiplies them into a tile of sums in its registers. With
// "split", blocks share out the input channels too, and a second kernel adds their sums in order.
//
// Knobs:
//   tile_x, tile_c        pixels and output channels per thread, in fours
//   threads_x, threads_c  threads per block
//   depth                 input channels in a slice
//   blocks                how many "split" aims at per multiprocessor
//   registers             the most that a thread may take, which only the assembler is told
#pragma once

#include <vector>

#include "generators/conv/conv.h"
#include "schedules/common/directives.h"

namespace foveal {

inline Halide::Expr gemm_parts(const Window& window, const Halide::Expr& outputs,
                               const Halide::ImageParam& input, const Halide::Expr& workers,
                               const Knobs& knobs) {
  const auto tiles = [&](const Halide::Expr& extent, const std::string& axis) {
    return (extent - 1) / (knobs["tile_" + axis] * knobs["threads_" + axis]) + 1;
  };
  const Halide::Expr pixels = window.axes[0].size * window.axes[1].size * window.axes[2].size;
  const Halide::Expr batch = input.dim(5).extent();
  const Halide::Expr along_x =
      knobs.has("interleaved") ? tiles(pixels * batch, "x") : tiles(pixels, "x") * batch;
  const Halide::Expr parts = Halide::max(
      workers * knobs["blocks"] / (along_x * tiles(outputs, "c") * input.dim(4).extent()), 1);
  constexpr int kMostParts = 64;  // One running sum adds them.
  return knobs.has("blocked") ? Halide::min(parts, kMostParts) : parts;
}

class GemmSchedule {
 public:
  GemmSchedule(Conv& p, const Knobs& knobs)
      : p_(p),
        knobs_(knobs),
        x_("x", p.x, knobs),
        c_("c", p.c, knobs),
        dense_(knobs.has("interleaved") ? c_ : x_),
        other_(knobs.has("interleaved") ? x_ : c_) {}

  void apply() {
    const bool is_split = knobs_.has("split");
    Halide::Func sums = is_split ? p_.product.in(p_.total) : p_.output;
    store_tiles(sums, is_split);
    multiply({sums, block_});
    stage_operands();
    if (is_split) add_parts();
  }

 private:
  static constexpr int kQuad = 4;  // The floats in the widest load.

  // A thread's quads lie a row of threads apart, so that neighbours read neighbouring banks.
  struct Axis {
    Halide::Var var, lane, pair, thread, quad;
    int threads, quads;

    Axis(const std::string& name, const Halide::Var& var, const Knobs& knobs)
        : var(var),
          lane(name + "_lane"),
          pair(name + "_pair"),
          thread(name + "_thread"),
          quad(name + "_quad"),
          threads(knobs["threads_" + name]),
          quads(knobs["tile_" + name] / kQuad) {}

    int per_block() const { return threads * quads * kQuad; }
  };

  int threads() const { return x_.threads * c_.threads; }

  // Threads go in squares of two by two: a 16-byte load from shared memory takes half the time when
  // each thread reads what one of those neighbours reads.
  void split_tile(Halide::Stage stage, Halide::TailStrategy tail, bool whole_quads) const {
    for (const Axis* axis : {&dense_, &other_}) {
      const bool guard_lanes = axis != &dense_ || !whole_quads;
      stage.split(axis->var, axis->var, axis->lane, kQuad, guard_lanes ? tail : kRoundUp)
          .split(axis->var, axis->var, axis->thread, axis->threads * axis->quads, tail)
          .split(axis->thread, axis->quad, axis->thread, axis->threads)
          .split(axis->thread, axis->thread, axis->pair, 2)
          .unroll(axis->quad);
    }
    stage.reorder(dense_.lane, other_.lane, dense_.quad, other_.quad, p_.y, p_.z, dense_.pair,
                  other_.pair, dense_.thread, other_.thread, c_.var, x_.var, p_.g, p_.n);
    fuse_all(stage, {dense_.pair, other_.pair, dense_.thread, other_.thread}, thread_)
        .gpu_threads(thread_)
        .unroll(other_.lane)
        .never_partition_all();
  }

  void store_tiles(Halide::Func& sums, bool is_split) const {
    const bool whole_quads = is_split || p_.partition.output_in_fours;
    sums.bound(p_.y, 0, 1).bound(p_.z, 0, 1);
    split_tile(sums, is_split ? kRoundUp : kGuard, whole_quads);
    if (whole_quads) {
      sums.vectorize(dense_.lane);
    } else {
      sums.unroll(dense_.lane);
    }
    fuse_all(sums, {c_.var, x_.var, p_.g}, block_);
    if (is_split) {
      sums.compute_root().reorder_storage(dense_.var, other_.var).align_storage(dense_.var, kQuad);
      sums.gpu_blocks(block_, p_.n, p_.part);
    } else {
      sums.gpu_blocks(block_, p_.n);
    }
  }

  void multiply(const Halide::LoopLevel& block) {
    p_.product.compute_at(block)
        .store_in(Halide::MemoryType::Register)
        .reorder_storage(dense_.var, other_.var)
        .bound_extent(x_.var, x_.per_block())
        .bound_extent(c_.var, c_.per_block());
    for (const Halide::Var& axis : {p_.y, p_.z, p_.g, p_.n, p_.part})
      p_.product.bound_extent(axis, 1);
    Halide::Stage update = p_.product.update();
    std::vector<Halide::Stage> stages{p_.product, update};
    if (p_.partition.bias_last) stages.push_back(p_.product.update(1));
    for (Halide::Stage& stage : stages) {
      split_tile(stage, kRoundUp, true);
      stage.unroll(dense_.lane);
    }
    update
        .reorder(dense_.lane, other_.lane, dense_.quad, other_.quad, p_.y, p_.z, p_.in_step,
                 thread_, p_.step, p_.at_x, p_.at_y, p_.at_z)
        .unroll(p_.in_step);
  }

  void stage_operands() {
    const Halide::Var item("item"), round("round"), lane("lane");
    const auto copy = [&](Halide::Func func, const Axis& axis, const Halide::Var& inner,
                          const Halide::Var& outer) {
      func.compute_at(p_.product, p_.step)
          .store_in(Halide::MemoryType::GPUShared)
          .fuse(inner, outer, item)
          .split(item, round, thread_, threads(), kGuard)
          .reorder(round, thread_)
          .unroll(round)
          .gpu_threads(thread_)
          .never_partition_all();
      Halide::Func quad = func.in(p_.product);
      quad.compute_at(p_.product, axis.quad)
          .store_in(Halide::MemoryType::Register)
          .vectorize(axis.var, kQuad);
    };
    p_.filters.split(p_.c, p_.c, lane, kQuad, kRoundUp).vectorize(lane);
    copy(p_.filters, c_, p_.c, p_.ci);
    const Halide::Var first("first_quad");
    (p_.partition.bias_last ? p_.product.update(1) : p_.product).rename(c_.quad, first);
    p_.bias.compute_at(p_.product, first)
        .store_in(Halide::MemoryType::Register)
        .vectorize(p_.c, kQuad);
    p_.columns.reorder_storage(p_.x, p_.ci, p_.y, p_.z);
    if (knobs_.has("interleaved")) {
      p_.columns.split(p_.ci, p_.ci, lane, kQuad, kRoundUp).reorder(lane, p_.ci, p_.x, p_.y, p_.z);
      if (knobs_.has("load4")) {
        p_.columns.vectorize(lane);
      } else {
        p_.columns.unroll(lane);
      }
      // Transposing writes would otherwise all fall on a few banks.
      p_.columns.bound_storage(p_.x, x_.per_block() + kQuad);
      copy(p_.columns, x_, p_.ci, p_.x);
    } else {
      p_.columns.reorder(p_.x, p_.ci, p_.y, p_.z);
      copy(p_.columns, x_, p_.x, p_.ci);
    }
  }

  void add_parts() {
    constexpr int kThreads = 128;
    const Halide::Var item("item");
    const int vector = p_.partition.output_in_fours ? kQuad : 1;
    p_.output.bound(p_.y, 0, 1)
        .bound(p_.z, 0, 1)
        .split(dense_.var, dense_.var, dense_.lane, vector, kRoundUp)
        .vectorize(dense_.lane)
        .reorder(dense_.lane, p_.y, p_.z, dense_.var, other_.var)
        .fuse(dense_.var, other_.var, item)
        .split(item, block_, thread_, kThreads, kGuard)
        .gpu_threads(thread_)
        .never_partition_all();
    p_.output.fuse(block_, p_.g, block_).gpu_blocks(block_, p_.n);
    for (const Halide::Var& axis : {other_.var, p_.y, p_.z, p_.g, p_.n})
      p_.total.bound_extent(axis, 1);
    p_.total.bound_extent(dense_.var, vector)
        .compute_at(p_.output, thread_)
        .store_in(Halide::MemoryType::Register)
        .vectorize(dense_.var, vector);
    p_.total.update()
        .vectorize(dense_.var, vector)
        .unroll(p_.share, 8, kGuard)
        .never_partition_all();
  }

  Conv& p_;
  const Knobs& knobs_;
  const Axis x_, c_;
  const Axis &dense_, &other_;
  const Halide::Var block_{"block"}, thread_{"thread"};
};

}  // namespace foveal
