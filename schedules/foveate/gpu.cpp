#include <vector>

#include "generators/foveate/foveate_patched.h"
#include "generators/foveate/foveate_warped.h"
#include "schedules/common/directives.h"

namespace foveal {
namespace {

// Knobs: threads_x and threads_y, a block's tile of the patch; rows, how many such tiles it takes,
// one below the other. The block builds its tables in shared memory, and a thread takes a pixel,
// with any mirror images.
class GpuSamplingSchedule {
 public:
  GpuSamplingSchedule(Sampling& p, const Knobs& knobs, const Halide::RDom& mirrored = {})
      : p_(p),
        sides_(mirrored.defined() ? 2 : 1),
        tile_{knobs["threads_x"], knobs["threads_y"] * knobs["rows"]},
        threads_(knobs["threads_x"] * knobs["threads_y"]) {
    using Loop = Halide::VarOrRVar;
    const auto loop = [&](const char* name) { return Loop(name, mirrored.defined()); };
    const Halide::Var channel("channel");
    const Loop x = sides_ == 2 ? Loop(mirrored[2]) : p.x, y = sides_ == 2 ? Loop(mirrored[3]) : p.y;
    const Loop tx = loop("tx"), ty = loop("ty"), round = loop("pixel"), block = loop("block");
    Halide::Stage stage = sides_ == 2 ? p.output.update() : p.output;
    Loops order{channel, round, tx, ty, x, y, p.c};
    if (sides_ == 2) {
      p.output.gpu_single_thread();  // It does nothing, but would ask for the host's memory.
      // Halide cannot prove that no two threads write one pixel.
      for (auto& dim : p.output.function().update(0).schedule().dims()) {
        if (dim.is_rvar()) dim.dim_type = Halide::Internal::DimType::PureRVar;
      }
      order.insert(order.begin(), {mirrored[0], mirrored[1]});
      stage.unroll(mirrored[0]).unroll(mirrored[1]);
    }
    stage.tile(x, y, tx, ty, tile_[0], tile_[1], kGuard)
        .split(ty, round, ty, knobs["threads_y"])
        .split(p.c, p.c, channel, p.request.channels_together, kRoundUp)
        .reorder(order)
        .fuse(tx, ty, tx)
        .unroll(channel)
        .gpu_threads(tx)
        .never_partition_all();
    fuse_all(stage, {x, y, p.c, p.k}, block).gpu_blocks(block, p.n);
    per_block_.set({p.output, block});
    per_pixel_.set({p.output, round});
    p.plan.compute_at(per_block_).store_in(Halide::MemoryType::GPUShared);
    for (int axis = 0; axis < 2; ++axis)
      share_per_spot(p.lookup[axis], sides_ * tile_[axis], {p.level});
    unroll_into_registers(p.total, per_pixel_, {p.c});
  }

  void patched(PatchedSampling& p) const {
    for (int l = 0; l < p.total.num_update_definitions(); ++l) {
      p.total.update(l).reorder(p.c, p.crops[l]).vectorize(p.c);
    }
  }

  void warped(WarpedSampling& p) const {
    p.warp.compute_root().bound(p.eighths, 0, p.rim() + 1);
    // Where there are many gazes, a thread's entries share what they have in common.
    p.warp.split(p.eighths, p.eighths, round_, sides_ == 2 ? 5 : 1, kGuard);
    fuse_all(p.warp, {p.eighths, p.k}, block_)
        .gpu_tile(block_, thread_, 128, kGuard)
        .gpu_blocks(p.n)
        .never_partition_all();
    for (int axis = 0; axis < 2; ++axis) share_per_spot(p.stretch[axis], tile_[axis], {});
    p.rows.bound_extent(p.y, sides_ * tile_[1]).bound(p.field, 0, WarpedSampling::kRowFields);
    share(p.rows, p.slot, p.y, {p.field, p.level});
    p.rows.unroll(p.field);

    if (sides_ == 2) {
      for (const Halide::Var& axis : {p.x, p.y, p.k, p.n}) p.total.bound_extent(axis, 1);
      p.total.bound_extent(p.c, p.request.channels_together).unroll(p.side_x).unroll(p.side_y);
    }
    for (const Halide::Func& func : {p.detail, p.bell_sum, p.normaliser}) {
      unroll_into_registers(func, per_pixel_, {p.sample});
    }
    p.detail.update().unroll(p.sharpened.x);
    p.bell_sum.update().unroll(p.weighted.x);
    for (WarpedSampling::Visit& visit : p.visits) {
      const Halide::RDom& slots = visit.slots;
      unroll_into_registers(visit.weight, per_pixel_, {p.sample});
      visit.weight.update().unroll(visit.samples.x);
      unroll_into_registers(visit.sum, per_pixel_, {p.c, p.side_x, p.side_y});
      visit.sum.update()
          .reorder(p.c, p.side_y, slots.x, slots.y, p.side_x, slots.z)
          .unroll(p.c)
          .unroll(p.side_x)
          .unroll(p.side_y);
      unroll_into_registers(visit.place, {visit.sum, p.side_x}, {p.spot});
      unroll_into_registers(visit.column, {visit.sum, slots.y}, {});
      visit.row.bound(p.field, 0, WarpedSampling::kRowFields).vectorize(p.field, 4);
      unroll_into_registers(visit.row, {visit.sum, slots.x}, {p.field, p.side_y});
      unroll_into_registers(visit.share, {visit.sum, slots.x}, {p.side_y});
    }
  }

 private:
  using Loops = std::vector<Halide::VarOrRVar>;

  // The block's threads divide a table's first two axes, and each runs through `serial`.
  void share(Halide::Func table, const Halide::Var& inner, const Halide::Var& outer,
             Loops serial) const {
    const Halide::Var item("item");
    serial.insert(serial.end(), {round_, thread_});
    table.compute_at(per_block_)
        .store_in(Halide::MemoryType::GPUShared)
        .fuse(inner, outer, item)
        .split(item, round_, thread_, threads_, kGuard)
        .reorder(serial)
        .gpu_threads(thread_)
        .never_partition_all();
  }

  void share_per_spot(Halide::Func& table, int pixels, const Loops& serial) const {
    table.bound_extent(p_.pixel, pixels).bound(p_.spot, 0, p_.spots);
    share(table, p_.pixel, p_.spot, serial);
  }

  Sampling& p_;
  const int sides_;
  const std::array<int, 2> tile_;
  const int threads_;
  Halide::LoopLevel per_block_, per_pixel_;
  const Halide::Var block_{"block"}, thread_{"thread"}, round_{"round"};
};

}  // namespace

void schedule_gpu(PatchedSampling& p, const Knobs& knobs) {
  GpuSamplingSchedule(p, knobs).patched(p);
}

void schedule_gpu(WarpedSampling& p, const Knobs& knobs) {
  GpuSamplingSchedule(p, knobs, p.mirrored).warped(p);
}

}  // namespace foveal
