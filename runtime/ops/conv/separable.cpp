#include "runtime/ops/conv/separable.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <vector>

#include "runtime/ops/common/batch.h"
#include "runtime/ops/conv/conv_kernel.h"
#include "runtime/ops/repack/repack.h"

namespace foveal {
namespace {

// Each term can cost a float32 sum 2^-26 of its size. This many, with the factors' own error, stay
// within the 1e-5 that the docs state.
constexpr int64_t kMostFloat32Terms = 600;

using Line = std::vector<double>;

// For each axis of the kernel, its line of every group, one after another.
struct Factors {
  std::array<Line, kConvAxes> lines;
  Line bias;
};

double as_stored(double value, Type type) {
  return type == Type::kFloat32 ? static_cast<float>(value) : value;
}

// Adds one kernel's lines to the factors. False unless their product is each weight but for its
// last few bits, and so is 0 wherever that is.
bool factorise(const Line& weights, const Dims& sides, Type type, Factors& factors) {
  const bool is_single = type == Type::kFloat32;
  // Through the smallest weight, the lines of a kernel of integers are mostly exact.
  const auto size = [&](double w) {
    return std::abs(w) >= (is_single ? FLT_MIN : DBL_MIN) ? std::abs(w) : HUGE_VAL;
  };
  const int64_t pivot = std::min_element(weights.begin(), weights.end(),
                                         [&](double a, double b) { return size(a) < size(b); }) -
                        weights.begin();
  Line product{1};
  double at_pivot = 1;
  for (int axis = sides.size() - 1; axis >= 0; --axis) {
    const auto step = static_cast<int64_t>(product.size());
    const int64_t own = pivot / step % sides[axis];
    Line line(sides[axis]);
    double total = 0;
    for (int64_t i = 0; i < sides[axis]; ++i) {
      line[i] = weights[pivot + (i - own) * step];
      total += std::abs(line[i]);
    }
    if (!std::isnormal(total)) return false;
    // A sum overflows only in the last pass, where the whole one would too.
    const double divisor = axis > 0 ? std::ldexp(2.0, std::ilogb(total)) : at_pivot;
    Line wider;
    for (double& factor : line) {
      factor = as_stored(factor / divisor, type);
      for (const double earlier : product) wider.push_back(earlier * factor);
    }
    at_pivot *= line[own];
    product = std::move(wider);
    factors.lines.at(axis).insert(factors.lines.at(axis).end(), line.begin(), line.end());
  }
  return std::equal(weights.begin(), weights.end(), product.begin(), [&](double w, double near) {
    return std::abs(w - near) <= std::abs(w) * (is_single ? 0x1p-20 : 0x1p-47);
  });
}

std::optional<Factors> factors_of(const ConvLayer& layer, const View& packed) {
  const Dims sides = layer.weight.part(2, layer.weight.size());
  Factors factors;
  for (int64_t group = 0; group < layer.options.groups; ++group) {
    Line weights = read_filter(layer, packed, group);
    factors.bias.push_back(weights.back());
    weights.pop_back();
    if (!std::all_of(weights.begin(), weights.end(), [](double w) { return std::isfinite(w); }) ||
        !factorise(weights, sides, packed.type, factors)) {
      return {};
    }
  }
  return factors;
}

// The layer's part along one spatial axis. That of axis 0 comes last, and ends the layer.
ConvLayer layer_along(const ConvLayer& whole, int axis) {
  ConvLayer pass = whole;
  foveal_conv_options& options = pass.options;
  if (axis > 0) options.activation = FOVEAL_ACTIVATION_NONE;
  for (int other = 0; other < whole.spatial_axes(); ++other) {
    if (other == axis) continue;
    pass.weight[2 + other] = options.stride[other] = options.dilation[other] = 1;
    options.padding_before[other] = options.padding_after[other] = 0;
  }
  return pass;
}

// `x` and `result` have a batch.
void run_passes(Call& call, const ConvLayer& layer, Factors& factors, Type sums, const View& x,
                const View& result) {
  Held source{x, {}};
  for (int axis = layer.spatial_axes() - 1; axis >= 0; --axis) {
    const ConvLayer pass = layer_along(layer, axis);
    const ConvShapes shapes(pass, source.view.shape, sums);
    const View weight = View::dense(factors.lines.at(axis).data(), {Type::kFloat64, pass.weight});
    const View bias = View::dense(factors.bias.data(), {Type::kFloat64, {pass.weight[0]}});
    const Held packed = make_tensor(call, pass.packed_weights(sums));
    pack_weights(call, {pass, weight, axis == 0 ? std::optional(bias) : std::nullopt}, packed.view);
    const bool ends = axis == 0 && sums == result.type;
    Held target = ends ? Held{result, {}} : make_tensor(call, shapes.output);
    convolve_directly(call, pass, shapes, packed.view, source.view, target.view);
    source = std::move(target);
  }
  if (sums != result.type) copy_into(call, source.view, result);
}

}  // namespace

bool convolve_axis_by_axis(Call& call, const ConvLayer& layer, const ConvShapes& shapes,
                           const View& packed, const View& x, const View& result) {
  // A pass through memory costs as much as this many terms.
  constexpr double kPass = 16;
  double by_axis = 0, widest = 0;
  int64_t terms = 0;
  double pixels = 1;
  for (const ConvAxis& axis : shapes.axes) pixels *= axis.input;
  for (int index = kConvAxes - 1; index >= kConvAxes - layer.spatial_axes(); --index) {
    const ConvAxis& axis = shapes.axes.at(index);
    pixels = pixels / axis.input * axis.output;
    widest = std::max(widest, pixels * layer.options.groups);
    by_axis += pixels * (axis.kernel + kPass);
    terms += axis.kernel;
  }
  const double direct = pixels * layer.weight.part(1, layer.weight.size()).product();
  if (!layer.is_depthwise() || by_axis >= direct || widest > kMostElements) return false;
  std::optional<Factors> factors = factors_of(layer, packed);
  if (!factors) return false;

  const auto with_batch = [&](const View& view) {
    return view.rank() == layer.weight.size() ? view : view.with_axis(0);
  };
  const View images = with_batch(x), results = with_batch(result);
  const Type sums = terms > kMostFloat32Terms ? Type::kFloat64 : result.type;
  // Groups of 2^22 values keep the scratch small.
  for_each_group(images.shape[0], 512 * static_cast<int64_t>(widest),
                 [&](int64_t first, int64_t count) {
                   run_passes(call, layer, *factors, sums, images.slice(0, first, count),
                              results.slice(0, first, count));
                 });
  return true;
}

}  // namespace foveal
