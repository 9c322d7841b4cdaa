#include "runtime/ops/conv/conv_kernel.h"

#include <algorithm>
#include <string>

#include "kernels/conv.h"
#include "kernels/pack_weights.h"
#include "runtime/halide/buffer.h"
#include "runtime/ops/common/batch.h"
#include "runtime/ops/conv/tiles.h"
#include "runtime/ops/repack/repack.h"

namespace foveal {
namespace {

namespace tag = tags::conv;

// Of the kernels' views.
enum : uint8_t { kBatch, kGroup, kChannel, kZ, kY, kX, kRank };

using Axes = std::array<ConvAxis, kConvAxes>;

// All of an image's pixels along x, if the strides allow it.
std::optional<View> in_one_row(const View& view) {
  std::optional<View> row = view.merged(kZ, kRank);
  if (!row) return {};
  row = row->with_axis(kZ).with_axis(kZ);
  if (row->shape[kX] == 1) row->strides[kX] = view.strides[kX];
  return row;
}

// The output as "gemm" and "split" take it.
View flattened(const View& dense, bool with_batch) {
  View row = in_one_row(dense).value();  // NOLINT(bugprone-unchecked-optional-access): dense.
  if (with_batch && row.shape[kBatch] > 1) {
    row.strides[kX] = row.shape[kGroup] * row.shape[kChannel];
    row.shape[kX] *= row.shape[kBatch];
    row.shape[kBatch] = 1;
    row.strides[kBatch] = 0;
  }
  return row;
}

// A 1x1 kernel that skips and adds no pixel is a plain matrix product.
void flatten_if_pointwise(const ConvLayer& layer, Axes& axes, View& input, View& output) {
  for (const ConvAxis& axis : axes) {
    if (axis.kernel > 1 || axis.stride > 1 || axis.padding > 0 || axis.output != axis.input) return;
  }
  const std::optional<View> row = in_one_row(input);
  if (!row || row->shape[kX] > int64_t{1} << 30) return;
  // A single column becomes a row with the stride of y, but planar kernels need dense rows.
  if (!layer.is_interleaved() && row->strides[kX] != 1) return;
  input = *row;
  output = flattened(output, false);
  axes = {};
  axes[2].input = axes[2].output = static_cast<int>(input.shape[kX]);
}

// Like "3x3", "7x7s2" or "3x3x3". Empty for a dilation, or for strides that differ.
std::string window_tag(const Axes& axes) {
  const ConvAxis& z = axes[0];
  const bool is_volume = z.input > 1 || z.output > 1 || z.kernel > 1 || z.padding > 0;
  const int stride = axes[2].stride;
  std::string tag;
  for (size_t i = is_volume ? 0 : 1; i < axes.size(); ++i) {
    if (axes[i].stride != stride || axes[i].dilation > 1) return {};
    tag += (tag.empty() ? "" : "x") + std::to_string(axes[i].kernel);
  }
  return stride > 1 ? tag + "s" + std::to_string(stride) : tag;
}

// Whether `axis` is dense, and comes in fours that each start at a multiple of their size.
bool is_in_fours(const View& view, int axis) {
  for (int other = 0; other < kRank; ++other) {
    const bool is_free = other == axis || (other == kChannel && axis == kGroup);
    if (!is_free && view.strides[other] % 4 != 0) return false;
  }
  return view.strides[axis] == 1 && view.shape[axis] % 4 == 0 &&
         reinterpret_cast<uintptr_t>(view.data) % (4 * size_of(view.type)) == 0;
}

// How many times larger the input under a task of these sides is than without stride and dilation.
double spread_of(const Axes& axes, const std::array<double, kConvAxes>& task) {
  double spread = 1;
  for (size_t i = 0; i < axes.size(); ++i) {
    const ConvAxis& axis = axes[i];
    spread *= ((task[i] - 1) * axis.stride + (axis.kernel - 1.0) * axis.dilation + 1) /
              (task[i] + axis.kernel - 1);
  }
  return spread;
}

// Whether taps lie so far apart that a CPU task's copy of all between them would be vast, or would
// take longer than reading each tap on its own.
bool is_sparse(const ConvLayer& layer, const Axes& axes) {
  // Tasks take up to about 512 by 128 pixels, and their tiles reach past the output.
  const std::array<double, kConvAxes> task{1, std::min(axes[1].output, 128) + 8.0,
                                           std::min(axes[2].output, 512) + 64.0};
  const double spread = spread_of(axes, task);
  const int64_t channels =
      layer.weight[1] * (layer.has_groups_in_lanes() ? layer.options.groups : 1);
  const double copied = static_cast<double>(channels) * task[1] * task[2] * spread;
  if (spread >= 64 && copied * spread >= 0x1p32) return true;

  const int64_t outputs = std::min<int64_t>(layer.weight[0] / layer.options.groups, 128);
  const int64_t taps = layer.weight.part(2, layer.weight.size()).product();
  const auto own = [&](int axis, int most) { return std::min<double>(axes.at(axis).output, most); };
  return outputs < 4 && !layer.has_groups_in_lanes()
             ? spread_of(axes, {1, own(1, 32), own(2, 512)}) > 16.0 * taps
             : spread_of(axes, {1, own(1, 4), own(2, 192)}) >
                   5.0 * taps * divide_up<int64_t>(outputs, 16);
}

// 3 or 4 for a filter on each channel of such pixels, which skips none along a row. Otherwise 0.
int64_t packed_channels(const ConvLayer& layer, const Axes& axes) {
  const int64_t channels = layer.options.groups;
  const bool fits = layer.channels_last() && layer.is_depthwise() && axes[2].stride == 1 &&
                    std::min(axes[2].input, axes[2].output) >= 16;
  return fits && (channels == 3 || channels == 4) ? channels : 0;
}

// generators/conv/conv_generator.cpp explains the tags.
Choice describe(const ConvLayer& layer, const Axes& axes, const std::string& window,
                const View& input, const View& output, bool on_tiles) {
  const auto& [z, y, x] = axes;
  const int64_t inputs = input.shape[kChannel];
  const int64_t outputs = output.shape[kChannel];
  const int64_t pixels = output.size() / output.shape[kGroup] / outputs;
  const bool interleaved = layer.is_interleaved();
  const bool by_group = layer.has_groups_in_lanes();
  const bool by_channel = interleaved && !by_group;
  const bool depthwise = inputs == 1 && outputs == 1;
  const auto steps_by = [&](int stride) {
    return std::all_of(axes.begin() + 1, axes.end(), [&](const ConvAxis& axis) {
      return axis.stride == stride && axis.dilation == 1 && axis.kernel <= 33;
    });
  };
  const bool is_one_line = z.is_plain() && y.is_plain() && x.is_plain() && z.kernel == 1 &&
                           std::min(x.kernel, y.kernel) == 1;
  const bool is_signal = is_one_line && depthwise && !interleaved && y.output == 1 &&
                         z.output == 1 &&
                         input.shape[kGroup] <= 65535;  // Which a grid's second axis holds.
  const bool sparse = is_sparse(layer, axes);
  const int64_t packs = sparse ? 0 : packed_channels(layer, axes);
  const bool is_packed = input.strides[kX] == packs && output.strides[kX] == packs;
  return Choice(input.type)
      .trait(tag::kTensor, on_tiles)
      .trait(tag::kMma, on_tiles)
      .trait(tag::kTf32, on_tiles && input.type == Type::kFloat32 &&
                             layer.options.precision == FOVEAL_PRECISION_TF32)
      .trait(tag::kTaps, is_signal && x.kernel > 8 && x.kernel <= 4096 && x.output >= 512)
      .trait(tag::kGroups, by_group)
      .trait(tag::kRows, !by_group)
      .trait(tag::kChannels, !by_group)
      .trait(tag::kGemm, !by_group && pixels <= int64_t{1} << 30)
      .trait(tag::kSplit, !by_group && output.size() <= int64_t{1} << 22)
      .trait(interleaved ? tag::kInterleaved : tag::kPlanar)
      .trait(tag::kDepthwise, depthwise)
      .trait(tag::kPacked3, is_packed && packs == 3)
      .trait(tag::kPacked4, is_packed && packs == 4)
      .trait(tag::kLoad4, by_channel && is_in_fours(input, kChannel))
      .trait(tag::kStore4, by_channel && is_in_fours(output, kChannel))
      .trait(tag::kGroups4,
             by_group && depthwise && is_in_fours(input, kGroup) && is_in_fours(output, kGroup))
      .trait(tag::kPixels4, !interleaved && is_in_fours(flattened(output, false), kX))
      .trait(Tag{window}, !window.empty())
      .trait(tag::kStep1, steps_by(1))
      .trait(tag::kStep2, steps_by(2))
      .trait(x.kernel > 1 ? tag::kAlongx : tag::kAlongy, is_one_line && x.kernel * y.kernel > 8)
      .trait(tag::kUpto15, x.kernel <= 15 && y.kernel <= 15)
      .trait(tag::kStaged)
      .trait(tag::kBlocked)
      .trait(tag::kLong, layer.has_long_sums())
      .demand(tag::kBlocked, layer.has_long_sums())
      .trait(tag::kFilter, layer.is_image_filter())
      // These only steer the choice of a default.
      .trait(tag::kSparse, sparse)
      .trait(tag::kThin, outputs < 4)
      .trait(outputs <= 24 ? tag::kNarrow : tag::kWide)
      .trait(tag::kShallow, inputs < 8)
      .trait(tag::kDeep, inputs >= 32)
      .trait(tag::kLine, y.output == 1)
      .trait(tag::kShort, x.output <= 16)
      .trait(tag::kTiny, output.size() <= int64_t{1} << 19)
      .shape({input.shape[kBatch],
              input.shape[kGroup],
              inputs,
              outputs,  //
              x.output,
              y.output,
              z.output,
              x.kernel,
              y.kernel,
              z.kernel,  //
              x.stride,
              y.stride,
              z.stride,
              x.dilation,
              y.dilation,
              z.dilation,  //
              x.input,
              y.input,
              z.input,
              std::max(x.padding, 0) + 1,
              std::max(y.padding, 0) + 1,
              z.padding + 1},
             16);
}

// A filter does little work for each pixel, so a float copy would be a large share of its time.
bool reads_in_place(const Call& call, const ConvLayer& layer, const ConvShapes& shapes,
                    const View& x) {
  if ((x.type != Type::kUint8 && x.type != Type::kUint16) || shapes.output.type != Type::kFloat32 ||
      layer.has_long_sums()) {
    return false;
  }
  if (call.on_gpu()) return layer.is_image_filter();
  const bool is_packed =
      x.type == Type::kUint8 && x.is_dense() && packed_channels(layer, shapes.axes) > 0;
  return (layer.is_image_filter() || is_packed) && !is_sparse(layer, shapes.axes);
}

// The most elements in the stage's copy of an image, whose groups it pads to whole chunks.
int64_t chunked_size(const ConvLayer& layer, const ConvShapes& shapes) {
  const auto& [z, y, x] = shapes.axes;
  return Dims{z.input, y.input, x.input, layer.options.groups,
              divide_up<int64_t>(layer.weight[1], 8) * 8}
      .product();
}

bool takes_tiles(const Call& call, const ConvLayer& layer, const ConvShapes& shapes, Type weight,
                 Type operand) {
  // The stage counts pixels in 31 bits, with some past the output's edges.
  return shapes.output.shape.product() / layer.weight[0] <= int64_t{1} << 28 &&
         chunked_size(layer, shapes) <= kMostElements &&
         (!is_half(operand) || weight == operand) &&  // No weight is rounded to a half.
         suits_tiles(call, layer, operand);
}

// `input` is as conv_input gives it. False for halves that no variant takes.
bool run_variants(Call& call, const ConvLayer& layer, const ConvShapes& shapes,
                  const ConvWeights& weights, View input, const View& result) {
  View output = conv_view(layer, result);
  Axes axes = shapes.axes;
  flatten_if_pointwise(layer, axes, input, output);
  const std::string window = window_tag(axes);
  const bool on_tiles = takes_tiles(call, layer, shapes, weights.given, result.type);
  Held tiles;
  if (weights.tiles && result.type == usual_operand(weights.given)) tiles.view = *weights.tiles;
  bool is_served = true;
  const int64_t cost = std::max(
      {span_per_entry(input), span_per_entry(output), on_tiles ? chunked_size(layer, shapes) : 0});
  for_each_group(input.shape[kBatch], cost, [&](int64_t first, int64_t count) {
    const View from = input.slice(kBatch, first, count);
    View to = output.slice(kBatch, first, count);
    const Choice choice = describe(layer, axes, window, from, to, on_tiles);
    is_served &= !is_half(result.type) || call.has_variant(kernels::kConv.list, choice);
    if (!is_served) return;
    const auto picked = call.pick(kernels::kConv, choice);
    if (has_tag(*picked.variant, tag::kGemm) || has_tag(*picked.variant, tag::kSplit)) {
      to = flattened(to, layer.is_interleaved());
    }
    std::optional<TileOrder> order;
    if (has_tag(*picked.variant, tag::kTensor)) order.emplace(layer, result.type);
    if (order && tiles.view.data == nullptr) {
      tiles = make_tensor(call, order->tiles);
      pack_tiles(call, layer, *order, weights.packed, tiles.view);
    }
    const auto& [az, ay, ax] = axes;
    call.run(picked, Buffer(call, from), Buffer(call, order ? tiles.view : weights.packed),  //
             ax.kernel, ay.kernel, az.kernel, ax.stride, ay.stride, az.stride,               //
             ax.dilation, ay.dilation, az.dilation, ax.padding, ay.padding, az.padding,      //
             ax.output, ay.output, az.output, layer.options.padding_mode, layer.options.activation,
             order ? order->slot_chunks : 0, order ? order->patch_taps : 0, call.workers(),
             Buffer(call, to));
  });
  return is_served;
}

}  // namespace

void pack_weights(Call& call, const ConvParameters& given, const View& packed) {
  const int64_t groups = given.layer.options.groups;
  const View grouped = given.weight.split(0, groups).with_axis(0);
  const Held held_weight = arranged(call, grouped, packed.type, {1, 2, 3, 4, grouped.rank()});
  View weight = held_weight.view.at(0, 0);
  // Without a bias the kernel ignores what it reads, so the weights stand in.
  View bias = weight.at(3, 0).at(2, 0);
  Held held_bias;
  if (given.bias) {
    held_bias = arranged(call, *given.bias, packed.type, {0, 1});
    bias = held_bias.view.at(0, 0).split(0, groups);
  }
  if (given.layer.has_groups_in_lanes()) {
    weight = weight.permuted({1, 0, 2, 3});
    bias = bias.permuted({1, 0});
  }
  call.run(kernels::kPackWeights, Choice(packed.type).trait(tags::pack_weights::kStrided),
           Buffer(call, weight), Buffer(call, bias), given.bias.has_value(), Buffer(call, packed));
}

std::vector<double> read_filter(const ConvLayer& layer, const View& packed, int64_t group) {
  const int64_t block = packed.shape[3];
  const View rows = layer.has_groups_in_lanes()
                        ? packed.at(0, 0).at(0, group / block).at(1, group % block)
                        : packed.at(0, group).at(0, 0).at(1, 0);
  std::vector<double> values(rows.size());
  for (int64_t i = 0; i < rows.size(); ++i) {
    values[i] =
        rows.type == Type::kFloat32 ? rows.as<float>()[i * block] : rows.as<double>()[i * block];
  }
  return values;
}

void convolve_directly(Call& call, const ConvLayer& layer, const ConvShapes& shapes,
                       const ConvWeights& weights, const View& x, const View& result) {
  const Type type = reads_in_place(call, layer, shapes, x) ? x.type : result.type;
  run_variants(call, layer, shapes, weights, conv_input(call, layer, x, type).view, result);
}

bool convolve_halves(Call& call, const ConvLayer& layer, const ConvShapes& shapes,
                     const ConvWeights& weights, const View& x, const View& result) {
  return run_variants(call, layer, shapes, weights, conv_input(call, layer, x, x.type).view,
                      result);
}

}  // namespace foveal
