// Convolution as im2col followed by a matrix product. No schedule stores the columns whole.
#pragma once

#include <Halide.h>

#include <tuple>

#include "generators/common/knobs.h"
#include "generators/conv/activation.h"
#include "generators/conv/columns.h"
#include "generators/conv/pack_weights.h"

namespace foveal {

// Each of many equal terms can cost a running sum 2^-26 of its value. With 64 blocks and 64 parts
// to add, the error is at most that of the longest sum that goes without blocks: 512 terms.
constexpr int kLongestBlock = 384;

struct Conv : Columns {
  // How the product is cut up. Only the order of the sums, and so their rounding, depends on it.
  struct Partition {
    Reach reach;
    int depth = 1;             // Input channels are taken this many at a time.
    Halide::Expr parts;        // If defined, shares of the channels that are summed on their own.
    bool blocked = false;      // The schedule ends a running sum before it passes kLongestBlock.
    bool bias_last = false;    // It is added to the sum, rather than starting it.
    bool in_double = false;    // For a schedule that cannot.
    bool fixed_steps = false;  // Stride and dilation are constants, so taps can share their loads.
    bool output_in_fours = false;  // Along its dense axis, aligned.
    bool groups_in_lanes = false;  // The weights were packed with channel and group exchanged.
  };

  Halide::Var part{"part"};
  Halide::Func filters{"filters"}, bias{"bias"}, product{"product"}, total{"total"};
  Halide::Func output{"convolved"};
  Halide::RVar step, in_step;     // The input channel.
  Halide::RVar at_x, at_y, at_z;  // The place in the kernel.
  Halide::RDom share;
  Halide::Expr activation;
  Partition partition;

  // `weights` is as PackWeights leaves it.
  Conv(const Halide::ImageParam& input, const Halide::ImageParam& weights, const Window& window,
       const Halide::Expr& activation, const Partition& partition)
      : Columns(input, window, partition.reach), activation(activation), partition(partition) {
    using Halide::Expr;
    const Expr channels = Layout(input, 3).channels();
    const Expr bias_row = weights.dim(1).extent() - 1;
    const auto weight = [&](const Expr& at) {
      const Expr lane = partition.groups_in_lanes ? g : c;
      const Expr other = partition.groups_in_lanes ? c : g;
      // A tile may pass the last channel or group.
      return weights(lane % kWeightBlock, Halide::unsafe_promise_clamped(at, 0, bias_row),
                     Halide::min(lane / kWeightBlock, weights.dim(2).extent() - 1),
                     Halide::min(other, weights.dim(3).extent() - 1));
    };
    const auto& [ax, ay, az] = window.axes;
    // A strip of taps may pass the kernel's last row.
    const Expr row =
        partition.fixed_steps && !has_fixed_window() ? Halide::min(ky, ay.kernel - 1) : ky;
    const Expr tap = (kz * ay.kernel + row) * ax.kernel + kx;
    filters(c, ci, kx, ky, kz, g) =
        partition.reach.past_channels
            ? masked(weight(tap * channels + within(ci, channels)), mask_within(ci, channels))
            : weight(tap * channels + ci);

    const bool is_split = partition.parts.defined();
    const Expr steps = (channels + partition.depth - 1) / partition.depth;
    const Expr steps_per_part = is_split ? (steps - 1) / partition.parts + 1 : steps;
    const Halide::RDom term(
        {{0, partition.depth}, {0, ax.kernel}, {0, ay.kernel}, {0, az.kernel}, {0, steps_per_part}},
        "term");
    std::tie(in_step, at_x, at_y, at_z, step) =
        std::tuple(term[0], term[1], term[2], term[3], term[4]);
    const Expr channel = (part * steps_per_part + step) * partition.depth + in_step;
    const Halide::Type sums = partition.in_double ? Halide::Float(64) : weights.type();
    const Expr zero = Halide::Internal::make_zero(sums);
    bias(c, g) = weight(bias_row);
    const Expr own_bias = Halide::select(part == 0, Halide::cast(sums, bias(c, g)), zero);
    product(x, y, z, c, g, n, part) = partition.bias_last ? zero : own_bias;
    product(x, y, z, c, g, n, part) += filters(c, channel, at_x, at_y, at_z, g) *
                                       columns(x, y, z, channel, at_x, at_y, at_z, g, n);
    if (partition.bias_last) product(x, y, z, c, g, n, part) += own_bias;

    if (is_split) {
      share = Halide::RDom(0, (steps - 1) / steps_per_part + 1, "share");
      total(x, y, z, c, g, n) = zero;
      total(x, y, z, c, g, n) += product(x, y, z, c, g, n, share);
    } else {
      total(x, y, z, c, g, n) = product(x, y, z, c, g, n, 0);
    }
    const Expr sum = Halide::cast(weights.type(), total(x, y, z, c, g, n));
    output(x, y, z, c, g, n) = narrowed(result_type(input.type()), activated(sum, activation));
  }

  bool has_fixed_window() const {
    return partition.fixed_steps && Halide::Internal::is_const(window.axes[1].kernel);
  }

  // Whether one trip of a loop may take the whole window, for this many channels.
  bool may_unroll_window(int channels) const {
    return !partition.blocked ||
           Halide::Internal::can_prove(window.axes[0].kernel * window.axes[1].kernel * channels <=
                                       kLongestBlock);
  }
};

Conv::Partition cpu_partition(const Knobs& knobs);
// `outputs` is a group's output channels, and `workers` the GPU's multiprocessors.
Conv::Partition gpu_partition(const Window& window, const Halide::Expr& outputs,
                              const Halide::ImageParam& input, const Halide::Expr& workers,
                              const Knobs& knobs);
void schedule_cpu(Conv& p, const Knobs& knobs);
void schedule_gpu(Conv& p, const Knobs& knobs);
void add_cpu_passes(const Conv& p, Halide::Pipeline pipeline);
void add_gpu_passes(const Conv& p, const Knobs& knobs, Halide::Pipeline pipeline);

}  // namespace foveal
