// A transform spreads its error, and any NaN, over a whole tile. So its kernel marks the sums that
// it cannot vouch for, and those are made directly.
#include "runtime/ops/conv/transformed.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/spectrum.h"
#include "kernels/tile_product.h"
#include "runtime/halide/buffer.h"
#include "runtime/ops/common/batch.h"
#include "runtime/ops/conv/conv_kernel.h"
#include "runtime/ops/repack/repack.h"

namespace foveal {
namespace {

struct Box {
  int top, left, height, width;
};

// How tiles of this side cover one plane of the output.
struct Grid {
  int side, step_y, step_x, down, across;

  Grid(const ConvShapes& shapes, int side) : side(side) {
    const auto& [z, y, x] = shapes.axes;
    down = divide_up(y.output, side - y.kernel + 1);
    across = divide_up(x.output, side - x.kernel + 1);
    step_y = divide_up(y.output, down);
    step_x = divide_up(x.output, across);
  }

  int64_t tiles() const { return int64_t{down} * across; }
};

int64_t images_of(const ConvShapes& shapes) {
  return shapes.output.shape.size() == 4 ? shapes.output.shape[0] : 1;
}

// In the terms of a direct sum, for one channel. The filter's own spectrum costs a tile's worth.
double cost_of(const ConvShapes& shapes, int side) {
  if (std::max(shapes.axes[1].kernel, shapes.axes[2].kernel) > side) return HUGE_VAL;
  const double terms_per_pixel = side == 256 ? 240 : 280;
  const auto tiles = static_cast<double>(Grid(shapes, side).tiles() * images_of(shapes));
  return (2 * std::ceil(tiles / 2) + 2) * side * side * terms_per_pixel;
}

struct Filter {
  std::vector<double> weights;
  double bias, norm = 0, least = HUGE_VAL;
  bool is_whole = true;

  explicit Filter(std::vector<double> with_bias)
      : weights(std::move(with_bias)), bias(weights.back()) {
    weights.pop_back();
    for (const double weight : weights) {
      norm += weight * weight;
      if (weight != 0) least = std::min(least, std::abs(weight));
      is_whole = is_whole && weight == std::trunc(weight);
    }
    norm = std::sqrt(norm);
  }

  bool is_moderate() const { return norm > 0x1p-300 && norm < 0x1p300 && std::isfinite(bias); }
};

// To a plane of any strides.
template <typename Real>
void place(const View& rows, const View& target) {
  const int64_t width = target.shape[1], step = target.strides[1];
  for (int64_t y = 0; y < target.shape[0]; ++y) {
    const Real* from = rows.as<Real>() + y * rows.strides[0];
    Real* to = target.as<Real>() + y * target.strides[0];
    for (int64_t x = 0; x < width; ++x) to[x * step] = from[x];
  }
}

// Boxes around the pixels that are NaN.
template <typename Real>
std::vector<Box> marked_boxes(const View& tile, int height, int width) {
  std::vector<Box> boxes;
  const auto is_marked = [](Real value) { return std::isnan(value); };
  for (int y = 0; y < height; ++y) {
    const Real* from = tile.as<Real>() + y * tile.strides[0];
    int marked = 0;
    for (int x = 0; x < width; ++x) marked += is_marked(from[x]) ? 1 : 0;
    if (marked == 0) continue;
    auto left = static_cast<int>(std::find_if(from, from + width, is_marked) - from);
    int right = width;
    while (!is_marked(from[right - 1])) --right;
    int top = y;
    if (!boxes.empty() && boxes.back().top + boxes.back().height == y) {
      top = boxes.back().top;
      right = std::max(right, boxes.back().left + boxes.back().width);
      left = std::min(left, boxes.back().left);
      boxes.pop_back();
    }
    boxes.push_back({top, left, y + 1 - top, right - left});
  }
  return boxes;
}

// One channel of a depthwise layer.
class ChannelFilter {
 public:
  ChannelFilter(Call& call, const ConvLayer& whole, const ConvShapes& shapes, Filter filter)
      : call_(call),
        layer_(whole),
        shapes_(shapes),
        filter_(std::move(filter)),
        grid_(shapes, cost_of(shapes, 256) <= cost_of(shapes, 512) ? 256 : 512),
        side_(grid_.side == 256 ? tags::spectrum::kSide256 : tags::spectrum::kSide512) {
    layer_.options.layout = FOVEAL_CHANNELS_FIRST;
    layer_.weight[0] = layer_.options.groups = 1;
    const Type type = shapes.output.type;
    const View weights = View::dense(filter_.weights.data(), {Type::kFloat64, layer_.weight});
    packed_ = make_tensor(call, layer_.packed_weights(type));
    pack_weights(call, {layer_, weights, View::dense(&filter_.bias, {Type::kFloat64, {1}})},
                 packed_.view);
    const int kinds = type == Type::kFloat64 ? 2 : 1;
    spectrum_ = make_tensor(call, {Type::kFloat64, {kinds, grid_.side / 4, grid_.side, 2, 4}});
    call.run(kernels::kSpectrum, Choice(Type::kFloat64).trait(side_),
             Buffer(call, weights.at(0, 0).at(0, 0)), Buffer(call, spectrum_.view));
  }

  // Both are (n, 1, y, x) and of one type. The rows of `x` are dense.
  void run(const View& x, const View& result, bool has_integers) {
    const int64_t pairs = divide_up(grid_.tiles() * x.shape[0], int64_t{2}),
                  most = std::min(pairs, int64_t{4} * call_.workers());
    const Held tiles = make_tensor(
        call_,
        {result.type, {most, 2, divide_up(grid_.step_y, 4) * 4L, divide_up(grid_.step_x, 4) * 4L}});
    for (int64_t first = 0; first < pairs; first += most) {
      const View some = tiles.view.slice(0, 0, std::min(most, pairs - first));
      call_.run(kernels::kTileProduct, Choice(result.type).trait(side_),
                Buffer(call_, conv_input(call_, layer_, x, x.type).view),
                static_cast<int>(2 * first), grid_.across, grid_.down, grid_.step_x, grid_.step_y,
                shapes_.axes[2].padding, shapes_.axes[1].padding, layer_.options.padding_mode,
                Buffer(call_, spectrum_.view), filter_.norm, filter_.least, filter_.bias,
                layer_.options.activation, has_integers && filter_.is_whole, Buffer(call_, some));
      if (result.type == Type::kFloat32) {
        finish<float>(2 * first, some, x, result);
      } else {
        finish<double>(2 * first, some, x, result);
      }
    }
  }

 private:
  template <typename Real>
  void finish(int64_t first, const View& tiles, const View& x, const View& result) {
    const auto count =
        static_cast<int>(std::min(2 * tiles.shape[0], grid_.tiles() * x.shape[0] - first));
    const auto image_of = [&](int tile) { return (first + tile) / grid_.tiles(); };
    const auto target = [&](int tile, const Box& box) {
      return result.at(0, image_of(tile))
          .at(0, 0)
          .slice(0, box.top, box.height)
          .slice(1, box.left, box.width);
    };
    std::vector<std::vector<Box>> unsure(count);
    call_.parallel_for(count, [&](int tile) {
      const Box own = box_of((first + tile) % grid_.tiles());
      const View sums = tiles.at(0, tile / 2).at(0, tile % 2);
      place<Real>(sums, target(tile, own));
      for (const Box& box : marked_boxes<Real>(sums, own.height, own.width))
        unsure[tile].push_back({own.top + box.top, own.left + box.left, box.height, box.width});
    });
    for (int tile = 0; tile < count; ++tile) {
      for (const Box& box : unsure[tile])
        place<Real>(direct_sums(x.slice(0, image_of(tile), 1), box).view, target(tile, box));
    }
  }

  Held direct_sums(const View& image, const Box& box) const {
    ConvShapes part = shapes_;
    part.axes[1].padding -= box.top;
    part.axes[2].padding -= box.left;
    part.axes[1].output = box.height;
    part.axes[2].output = box.width;
    Held sums = make_tensor(call_, {image.type, {box.height, box.width}});
    convolve_directly(call_, layer_, part, packed_.view, image,
                      sums.view.reshaped({1, 1, box.height, box.width}));
    return sums;
  }

  Box box_of(int64_t tile) const {
    const int top = static_cast<int>(tile / grid_.across) * grid_.step_y;
    const int left = static_cast<int>(tile % grid_.across) * grid_.step_x;
    return {top, left, std::min(grid_.step_y, shapes_.axes[1].output - top),
            std::min(grid_.step_x, shapes_.axes[2].output - left)};
  }

  Call& call_;
  ConvLayer layer_;
  const ConvShapes& shapes_;
  Filter filter_;
  const Grid grid_;
  const Tag side_;
  Held packed_, spectrum_;
};

bool is_worthwhile(const ConvLayer& layer, const ConvShapes& shapes) {
  const auto& [z, y, x] = shapes.axes;
  if (!layer.is_depthwise() || layer.spatial_axes() != 2 || !y.is_plain() || !x.is_plain())
    return false;
  const double direct =
      static_cast<double>(images_of(shapes)) * y.output * x.output * y.kernel * x.kernel;
  return std::min(cost_of(shapes, 256), cost_of(shapes, 512)) < direct;
}

}  // namespace

bool convolve_by_transform(Call& call, const ConvLayer& layer, const ConvShapes& shapes,
                           const View& packed, const View& x, const View& result) {
  if (!is_worthwhile(layer, shapes)) return false;
  const int64_t channels = layer.options.groups;
  std::vector<Filter> filters;
  for (int64_t channel = 0; channel < channels; ++channel) {
    if (!filters.emplace_back(read_filter(layer, packed, channel)).is_moderate()) return false;
  }
  const auto channels_first = [&](const View& given) {
    const View view = given.rank() == 4 ? given : given.with_axis(0);
    return layer.channels_last() ? view.permuted({0, 3, 1, 2}) : view;
  };
  const View images = channels_first(x), results = channels_first(result);
  const int64_t pixels = images.shape[2] * images.shape[3] + results.shape[2] * results.shape[3];
  const int64_t cost = std::max({span_per_entry(images), span_per_entry(results), 256 * pixels});
  for (int64_t channel = 0; channel < channels; ++channel) {
    ChannelFilter filter(call, layer, shapes, std::move(filters[channel]));
    for_each_group(images.shape[0], cost, [&](int64_t first, int64_t count) {
      const auto own = [&](const View& view) {
        return view.slice(0, first, count).slice(1, channel, 1);
      };
      const Held source = arranged(call, own(images), result.type, {1, 2, 3, 4}, 3);
      filter.run(source.view, own(results), !is_float(x.type));
    });
  }
  return true;
}

}  // namespace foveal
