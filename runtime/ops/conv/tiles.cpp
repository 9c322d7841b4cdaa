#include "runtime/ops/conv/tiles.h"

#include <algorithm>
#include <numeric>

#include "generators/conv/constants.h"
#include "kernels/pack_tiles.h"
#include "runtime/halide/buffer.h"
#include "runtime/ops/conv/limits.h"

namespace foveal {
namespace {

// About how many slots lie under a block's pixels, if the axes from `first` on share them.
// None if some would lie between the taps of neighbouring pixels, or if the taps are too many.
std::optional<int64_t> patch_slots(const ConvLayer& layer, int first) {
  constexpr int64_t kPixels = 196, kSide = 14;
  const Dims kernel = layer.weight.part(2 + first, layer.weight.size());
  if (kernel.product() > kMostPartSteps) return {};
  int64_t slots = kPixels;
  for (int i = 0; i < kernel.size(); ++i) {
    if (kernel[i] == 1) continue;
    const int axis = first + i;
    const int stride = layer.options.stride[axis];
    const int64_t step = stride / std::gcd(stride, layer.options.dilation[axis]);
    if (step > kernel[i]) return {};
    const int64_t side = kernel[i] == kernel.product() ? kPixels : kSide;
    slots = slots * ((side - 1) * step + kernel[i]) / side;
  }
  return slots;
}

}  // namespace

// As many axes share a patch as leave room for it, and its width then makes the fewest steps.
TileOrder::TileOrder(const ConvLayer& layer, Type operand)
    : operand(operand),
      in_two(operand == Type::kFloat32 && layer.options.precision == FOVEAL_PRECISION_FULL) {
  constexpr int64_t kPatchBytes = int64_t{72} * 1024, kTableBytes = 4;
  const Dims& weight = layer.weight;
  const auto chunks = divide_up<int64_t>(weight[1] * size_of(operand), kChunkBytes);
  const int64_t taps = weight.part(2, weight.size()).product();
  int64_t steps = INT64_MAX;
  for (int first = std::max(layer.spatial_axes() - 2, 0); steps == INT64_MAX; ++first) {
    const std::optional<int64_t> slots = patch_slots(layer, first);
    const int64_t shared = weight.part(2 + first, weight.size()).product();
    for (int64_t width = std::min<int64_t>(chunks, kStepChunks); slots && width > 0; --width) {
      const int64_t own = taps / shared * divide_up(chunks, width) *
                          divide_up<int64_t>(shared * width, kStepChunks);
      if (own >= steps || *slots * ((width | 1) * kChunkBytes + kTableBytes) > kPatchBytes)
        continue;
      steps = own;
      slot_chunks = static_cast<int>(width);
      patch_taps = static_cast<int>(shared);
    }
  }
  const auto blocks = divide_up<int64_t>(weight[0] / layer.options.groups, kChannelBlock);
  tiles = {Type::kInt32,
           {layer.options.groups, steps + 1, blocks * (kChannelBlock / kTileRows),
            int64_t{in_two ? 2 : 1} * (kTileRows * kStepBytes / 4)}};
}

bool suits_tiles(const Call& call, const ConvLayer& layer, Type operand) {
  const int64_t outputs = layer.weight[0] / layer.options.groups, inputs = layer.weight[1];
  // With fewer, most of a product would be padding. Halves might otherwise take a copy, though.
  const bool is_handy =
      is_half(operand) && layer.channels_last() && layer.options.groups == 1 && inputs >= 16;
  const int64_t fewest_outputs = is_handy ? 1 : inputs >= 32 ? 5 : inputs > 4 ? 8 : 25;
  if (call.device().compute_capability() < 80 || operand == Type::kFloat64 ||
      layer.weight.part(1, layer.weight.size()).product() < 16 || outputs < fewest_outputs) {
    return false;
  }
  const Dims tiles = TileOrder(layer, operand).tiles.shape;
  return tiles[1] <= int64_t{kMostParts} * kMostPartSteps / 2 && tiles.product() <= kMostElements;
}

void pack_tiles(Call& call, const ConvLayer& layer, const TileOrder& order, const View& packed,
                const View& tiles) {
  const Tag form = order.in_two ? tags::pack_tiles::kParts : tags::pack_tiles::kWhole;
  call.run(kernels::kPackTiles, Choice(order.operand).trait(form), Buffer(call, packed),
           static_cast<int>(layer.weight[1]), order.slot_chunks, order.patch_taps,
           Buffer(call, tiles));
}

}  // namespace foveal
