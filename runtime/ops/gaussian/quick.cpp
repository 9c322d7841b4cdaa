#include "runtime/ops/gaussian/quick.h"

#include <algorithm>
#include <tuple>

#include "kernels/enlarge.h"
#include "kernels/score.h"
#include "kernels/shrink.h"
#include "runtime/halide/buffer.h"
#include "runtime/ops/common/batch.h"
#include "runtime/ops/common/images.h"

namespace foveal {
namespace {

namespace tag = tags::score;

// The radius, and then the taps beside the centre.
auto arguments_of(const AxisBlur& blur) {
  const Taps taps = blur.taps();
  std::array<double, kLongestScore> outer{};
  std::copy_n(taps.at.begin() + 1, outer.size(), outer.begin());
  return std::tuple_cat(std::tuple(taps.radius), outer);
}

// Without weights the kernel drops what it reads, but checkers of memory want that to be set.
View unused_weights(const Call& call, const View& images, const View& output) {
  const Dims channels{images.shape[1]};
  const bool starts_with_word =
      is_float(images.type) ||
      ((is_planar(images) || is_rgb(images)) && images.shape[3] >= 4 &&
       reinterpret_cast<uintptr_t>(images.data) % size_of(output.type) == 0);
  if (starts_with_word) return {images.data, output.type, channels, {0}};
  call.zero(output.reshaped({1}));
  return {output.data, output.type, channels, {0}};
}

Choice describe(const Call& call, const View& images, const Score& how) {
  const bool is_gated = how.gate && call.on_gpu();
  const int radius = std::max(how.y.radius(), how.x.radius());
  // On a CPU, taps of zero cost more than a loop does. Along an axis with no blur, they would only
  // spread a missing pixel.
  const bool may_pad = call.on_gpu() && std::min(how.y.radius(), how.x.radius()) > 0;
  const Dims& size = images.shape;
  return Choice(images.type)
      .trait(tag::k5, may_pad ? radius <= 5 : radius == 5)
      .trait(Tag{"upto12"}, radius > 5 && radius <= 12)
      .trait(Tag{"upto24"}, radius > 12 && radius <= 24)
      .trait(tag::kGrey, size[1] == 1 && is_planar(images))
      .trait(tag::kRgb, is_rgb(images))
      .trait(tag::kPlanar, is_planar(images))
      .trait(tag::kThree, size[1] == 3)
      .trait(tag::kStrided)
      .trait(tag::kGated, is_gated)
      .demand(tag::kGated, is_gated)
      .shape({size[0], size[1], size[2], size[3], radius + 1});
}

}  // namespace

void score(Call& call, const View& images, const Score& how, const View& output) {
  const auto taps = std::tuple_cat(arguments_of(how.x), arguments_of(how.y));
  const int64_t cost = std::max(span_per_entry(images), span_per_entry(output));
  for_each_group(images.shape[0], cost, [&](int64_t first, int64_t count) {
    const View from = images.slice(0, first, count);
    const View to = output.slice(0, first, count);
    const View weights = how.weights ? *how.weights : unused_weights(call, from, to);
    const View base =
        how.finish.base.value_or(output).reshaped(output.shape).slice(0, first, count);
    const View gate = how.gate.value_or(View::dense(to.data, {Type::kInt32, {}}));
    const auto run = [&](auto... axes) {
      call.run(kernels::kScore, describe(call, from, how), Buffer(call, from), axes...,
               how.finish.sign, Buffer(call, weights), how.weights.has_value(), Buffer(call, base),
               how.finish.base.has_value(), Buffer(call, gate), Buffer(call, to));
    };
    std::apply(run, taps);
  });
}

bool shrink_together(AxisBlur y, AxisBlur x) {
  if (!y.is_wide() || !x.is_wide()) return false;
  while (y.is_wide() && x.is_wide()) std::tie(y, x) = std::pair(y.coarser(), x.coarser());
  return !y.is_wide() && !x.is_wide();
}

void blur_widely(Call& call, const View& planes, const AxisBlur& y, const AxisBlur& x,
                 const View& output) {
  if (!y.is_wide()) {
    score(call, planes.with_axis(1), {y, x, {}, {}, {}}, output);
    return;
  }
  const Dims size{coarse_side(planes.shape[1]), coarse_side(planes.shape[2])};
  const int64_t cost = std::max({span_per_entry(planes), span_per_entry(output), size.product()});
  for_each_group(planes.shape[0], cost, [&](int64_t first, int64_t count) {
    const Held coarse = make_tensor(call, {Type::kFloat32, Dims{count} + size});
    const Held blurred = make_tensor(call, {Type::kFloat32, Dims{count} + size});
    call.run(kernels::kShrink, Choice(planes.type).trait(tags::shrink::kRows),
             Buffer(call, planes.slice(0, first, count)), Buffer(call, coarse.view));
    blur_widely(call, coarse.view, y.coarser(), x.coarser(), blurred.view);
    call.run(kernels::kEnlarge, Choice(Type::kFloat32).trait(tags::enlarge::kDense),
             Buffer(call, blurred.view), Buffer(call, output.slice(0, first, count)));
  });
}

}  // namespace foveal
