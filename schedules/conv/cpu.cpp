// A tile of sums stays in registers for the whole reduction. The families "rows", "channels" and
// "groups" are named for the axis that vectors run along, and a task pads its part of the input
// once. "gemm" is "channels" with the pixels in one line, so that no tile is lost at the end of a
// row; its tasks copy their part of the columns instead. With "sparse" a task copies nothing.
//
// Knobs, of which only "groups" has tile_g, and "gemm" lacks tile_y and rows:
//   tile_x, _y, _c, _g  the tile, in vectors along the vectors' axis
//   span, rows, slab    a task's tiles along x, y and c, or for "groups" g
//   unroll              input channels per trip; for a fixed window, 2 unrolls its columns

#include <algorithm>
#include <vector>

#include "generators/conv/conv.h"
#include "generators/conv/im2col.h"
#include "generators/conv/pack_weights.h"
#include "schedules/common/directives.h"
#include "schedules/passes/blocked_sums.h"
#include "schedules/passes/whole_tiles.h"

namespace foveal {
namespace {

int lanes_of(const Columns& p, const Knobs& knobs) {
  return knobs.lanes() * 32 / p.columns.type().bits();
}

class CpuConvSchedule {
 public:
  CpuConvSchedule(Conv& p, const Knobs& knobs) : p_(p), knobs_(knobs), lanes_(lanes_of(p, knobs)) {
    const int first = knobs.has("rows") ? 0 : knobs.has("groups") ? 3 : 2;
    axes_ = {{"x", p.x, knobs["tile_x"]},
             {"y", p.y, knobs.has("gemm") ? 1 : knobs["tile_y"]},
             {"c", p.c, knobs["tile_c"]},
             {"g", p.g, knobs.has("groups") ? knobs["tile_g"] : 1}};
    std::rotate(axes_.begin(), axes_.begin() + first, axes_.begin() + first + 1);
    axes_[0].tile *= lanes_;
  }

  void apply() {
    deal_out();
    multiply();
    if (!knobs_.has("sparse")) copy_input();
  }

 private:
  struct Axis {
    Halide::Var var, in_tile;
    int tile;

    Axis(const std::string& name, const Halide::Var& var, int tile)
        : var(var), in_tile(name + "_in_tile"), tile(tile) {}
  };

  const Halide::Var& wide() const { return axes_[0].var; }

  // Tiles first and tasks second, so that a task skips its tiles that lie outside the output.
  void deal_out() {
    const Halide::Var xo("xo"), yo("yo"), co("co"), zi("zi");
    const int span = knobs_["span"];
    const int rows = knobs_.has("gemm") ? 1 : knobs_["rows"];
    std::vector<Halide::VarOrRVar> order{lane_};
    for (const Axis& axis : axes_) {
      p_.output.split(axis.var, axis.var, axis.in_tile, axis.tile, kGuard);
      order.emplace_back(axis.in_tile);
    }
    // Without a loop of its own, bounds inference loses sight of a task having a single z.
    const bool by_group = knobs_.has("groups");
    const Halide::Var& shared_out = by_group ? p_.g : p_.c;
    if (by_group) {
      order.insert(order.end(), {p_.g, p_.c, p_.x, p_.y, zi, co, xo, yo, p_.z, p_.n});
    } else {
      order.insert(order.end(), {p_.x, p_.y, p_.c, zi, co, xo, yo, p_.z, p_.g, p_.n});
    }
    p_.output.tile(p_.x, p_.y, xo, yo, p_.x, p_.y, span, rows, kGuard)
        .split(shared_out, co, shared_out, knobs_["slab"], kGuard)
        .split(p_.z, p_.z, zi, 1, kGuard)
        .split(axes_[0].in_tile, axes_[0].in_tile, lane_, lanes_)
        .vectorize(lane_)
        .reorder(order)
        .never_partition_all();
    for (const Axis& axis : axes_) p_.output.unroll(axis.in_tile);
    const auto first_shared = order.end() - (by_group ? 5 : 6);
    fuse_all(p_.output, {first_shared, order.end()}, task_).parallel(task_);
  }

  void unroll_tile(Halide::Stage stage) const {
    stage.split(wide(), wide(), lane_, lanes_).vectorize(lane_);
    std::vector<Halide::VarOrRVar> order{lane_};
    for (const Axis& axis : axes_) {
      stage.unroll(axis.var);
      order.emplace_back(axis.var);
    }
    stage.reorder(order);
  }

  void multiply() {
    p_.product.compute_at(p_.output, knobs_.has("groups") ? p_.g : p_.x)
        .reorder_storage(axes_[0].var, axes_[1].var, axes_[2].var, axes_[3].var, p_.z)
        .bound_extent(p_.z, 1)
        .bound_extent(p_.n, 1);
    for (const Axis& axis : axes_) p_.product.bound_extent(axis.var, axis.tile);
    unroll_tile(p_.product);

    Halide::Stage sums = p_.product.update();
    unroll_tile(sums);
    std::vector<Halide::VarOrRVar> order{lane_};
    for (const Axis& axis : axes_) order.emplace_back(axis.var);
    if (knobs_.has("alongx") || knobs_.has("alongy")) {
      order.insert(order.end(), {p_.in_step, p_.step});
      share_loads_along_line(sums, order);
    } else if (p_.has_fixed_window()) {
      order.insert(order.end(), {p_.in_step, p_.at_y, p_.at_x, p_.step, p_.at_z});
      sums.reorder(order).unroll(p_.at_y);
      if (knobs_["unroll"] > 1 && p_.may_unroll_window(1)) sums.unroll(p_.at_x);
    } else {
      order.insert(order.end(), {p_.in_step, p_.step, p_.at_x, p_.at_y, p_.at_z});
      sums.reorder(order);
      // Terms are counted around the innermost loop, which should not be a short one.
      if (knobs_.has("blocked") &&
          (knobs_.has("thin") || knobs_.has("shallow") || knobs_.has("groups"))) {
        sums.reorder(p_.at_x, p_.step);
      }
      if (knobs_["unroll"] > 1) sums.unroll(p_.step, knobs_["unroll"], kGuard);
      // Along x only a stride of 1 gives whole-vector loads.
      if (knobs_.has("rows")) sums.specialize(p_.window.axes[0].stride == 1);
    }
  }

  // Taps that lie a vector or a row apart read the same values for neighbouring sums.
  void share_loads_along_line(Halide::Stage sums, std::vector<Halide::VarOrRVar> order) const {
    const Halide::RVar near("near"), far("far");
    if (knobs_.has("alongy")) {
      sums.split(p_.at_y, p_.at_y, far, knobs_["unroll"], kGuard);
      order.insert(order.end(), {far, p_.at_x, p_.at_y});
    } else {
      sums.split(p_.at_x, p_.at_x, near, knobs_["unroll"] * lanes_, kGuard)
          .split(near, far, near, lanes_);
      order.insert(order.end(), {far, near, p_.at_x, p_.at_y});
    }
    sums.reorder(order).unroll(far);
  }

  void copy_input() {
    if (knobs_.has("gemm")) {
      p_.columns.compute_at(p_.output, task_)
          .reorder_storage(p_.ci, p_.kx, p_.ky, p_.kz, p_.x, p_.y, p_.z)
          .reorder(p_.ci, p_.kx, p_.ky, p_.kz, p_.x, p_.y, p_.z)
          .vectorize(p_.ci, lanes_, kGuard)
          .never_partition({p_.kx, p_.ky, p_.kz, p_.x});
      return;
    }
    Halide::Func& padded =
        p_.padded.compute_at(p_.output, task_).never_partition({p_.y, p_.z, p_.c});
    if (knobs_.has("groups")) {
      padded.reorder_storage(p_.g, p_.x, p_.y, p_.z, p_.c).reorder(p_.g, p_.x, p_.y, p_.z, p_.c);
      padded.vectorize(p_.g, lanes_, kRoundUp).never_partition(p_.x);
    } else if (knobs_.has("channels") && knobs_.has("interleaved") && !knobs_.has("shallow")) {
      padded.reorder_storage(p_.c, p_.x, p_.y, p_.z).reorder(p_.c, p_.x, p_.y, p_.z);
      padded.vectorize(p_.c, lanes_, kGuard).never_partition(p_.x);
    } else {
      padded.vectorize(p_.x, lanes_, kRoundUp);
      if (knobs_.has("planar")) padded.specialize(p_.pads_with_zeros());
    }
  }

  Conv& p_;
  const Knobs& knobs_;
  const int lanes_;
  std::vector<Axis> axes_;  // The one that vectors run along comes first.
  const Halide::Var lane_{"lane"}, task_{"task"};
};

// Vectors run along pixels and their channels at once, as those lie in memory.
// Knobs: tile_x, tile_y, span and rows.
void schedule_packed(Conv& p, const Knobs& knobs) {
  const Halide::Var lane("lane"), xi("xi"), yi("yi"), xo("xo"), yo("yo"), zi("zi"), task("task");
  const int pixels = p.partition.reach.packed_pixels;
  const auto in_vectors = [&](Halide::Stage stage, const Halide::Var& x,
                              Halide::TailStrategy tail) {
    return stage.split(x, x, lane, pixels, tail).vectorize(p.g).vectorize(lane);
  };
  p.output.split(p.x, p.x, xi, pixels * knobs["tile_x"], Halide::TailStrategy::ShiftInwards)
      .split(p.y, p.y, yi, knobs["tile_y"], kGuard)
      .tile(p.x, p.y, xo, yo, p.x, p.y, knobs["span"], knobs["rows"], kGuard)
      .split(p.z, p.z, zi, 1, kGuard)
      .never_partition_all();
  in_vectors(p.output, xi, Halide::TailStrategy::Auto)
      .reorder(p.g, lane, xi, yi, p.x, p.y, p.c, zi, xo, yo, p.z, p.n)
      .unroll(xi)
      .unroll(yi);
  fuse_all(p.output, {xo, yo, p.z, p.n}, task).parallel(task);

  p.product.compute_at(p.output, p.x)
      .reorder_storage(p.g, p.x, p.y, p.z, p.c)
      .bound_extent(p.x, pixels * knobs["tile_x"])
      .bound_extent(p.y, knobs["tile_y"])
      .bound_extent(p.z, 1)
      .bound_extent(p.n, 1);
  in_vectors(p.product, p.x, kRoundUp).reorder(p.g, lane, p.x, p.y).unroll(p.x).unroll(p.y);
  in_vectors(p.product.update(), p.x, kRoundUp)
      .reorder(p.g, lane, p.x, p.y, p.in_step, p.step, p.at_x, p.at_y, p.at_z)
      .unroll(p.x)
      .unroll(p.y);
  if (p.has_fixed_window())
    p.product.update().reorder(p.at_y, p.at_x).unroll(p.at_y).unroll(p.at_x);
  p.bias.compute_at(p.output, task).reorder_storage(p.g, p.c);
  p.filters.compute_at(p.output, task).reorder_storage(p.g, p.c, p.ci, p.kx, p.ky, p.kz);
  p.padded.compute_at(p.output, task)
      .reorder_storage(p.g, p.x, p.y, p.z, p.c)
      .never_partition_all();
  in_vectors(p.padded.align_bounds(p.x, pixels), p.x, kRoundUp)
      .reorder(p.g, lane, p.x, p.y, p.z, p.c);
  for (Halide::Stage end : {p.padded.update(0), p.padded.update(1)})
    end.reorder(p.g, p.x, p.y, p.z, p.c).unroll(p.g).never_partition_all();
}

}  // namespace

Conv::Partition cpu_partition(const Knobs& knobs) {
  Conv::Partition partition;
  partition.reach.flat = knobs.has("gemm");
  partition.reach.vectors_along_x = knobs.has("planar") && !knobs.has("sparse");
  if (knobs.has("packed3")) partition.reach.packed_pixels = knobs.lanes();
  if (knobs.has("packed4")) partition.reach.packed_pixels = knobs.lanes() / 4;
  return partition;
}

void schedule_cpu(Conv& p, const Knobs& knobs) {
  if (p.partition.reach.packed_pixels > 0) return schedule_packed(p, knobs);
  CpuConvSchedule(p, knobs).apply();
}

void add_cpu_passes(const Conv& p, Halide::Pipeline pipeline) {
  pipeline.add_custom_lowering_pass(new WholeTiles(p.product.name()));
  if (p.partition.blocked)
    pipeline.add_custom_lowering_pass(
        new BlockedSums(p.product.name(), {kLongestBlock, kLongestBlock}));
}

// A task writes one row of the matrix. With "staged" it pads some rows of the input once, and
// copies them to every row of the matrix.
void schedule_cpu(Im2col& p, const Knobs& knobs) {
  const Halide::Var task("task"), band("band"), plane("plane");
  const int lanes = lanes_of(p, knobs);
  if (knobs.has("staged")) {
    p.output.split(p.y, band, p.y, 32, kGuard)
        .split(p.z, p.z, plane, 1, kGuard)
        .reorder(p.y, p.tap, plane, band, p.z);
    fuse_all(p.output, {band, p.z, p.ci, p.n}, task).parallel(task).never_partition({p.y, p.tap});
    p.output.specialize(p.output.output_buffer().width() >= lanes)
        .vectorize(p.x, lanes, Halide::TailStrategy::ShiftInwards);
    p.padded.compute_at(p.output, task)
        .vectorize(p.x, lanes, kRoundUp)
        .never_partition({p.y, p.z, p.c});
    p.padded.specialize(p.pads_with_zeros());
    return;
  }
  p.output.vectorize(p.x, lanes, kGuard).never_partition({p.y, p.z});
  fuse_all(p.output, {p.tap, p.ci, p.n}, task).parallel(task);
  if (knobs.has("planar")) p.output.specialize(p.window.axes[0].stride == 1);
}

void schedule_cpu(PackWeights& p, const Knobs& /*knobs*/) {
  const Halide::Var task("task");
  p.output.vectorize(p.lane).fuse(p.block, p.g, task).parallel(task);
}

}  // namespace foveal
