#include "runtime/ops/gaussian/careful.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "kernels/gaps.h"
#include "kernels/mend.h"
#include "kernels/spread.h"
#include "runtime/halide/buffer.h"
#include "runtime/ops/common/batch.h"

namespace foveal {
namespace {

enum Axis : uint8_t { kZ, kY, kX };

// A lone pixel in a wide hole weighs so little that the Gaussian's far tail counts beside it.
constexpr double kDeviations = 5;

// generators/gaussian/spread.h explains the numbers.
struct Pass {
  Axis axis;
  int64_t extent;  // Of its output, along the axis.
  Taps taps;
  int count, step, shift, spacing, origin;

  static Pass blur(Axis axis, int64_t extent, const Taps& taps = {}) {
    return {axis, extent, taps, 2 * taps.radius + 1, 1, -taps.radius, 1, 0};
  }
  static Pass shrink(Axis axis, int64_t extent) {
    constexpr int kOrigin = -kCoarseStep * kCoarseMargin;
    return {axis, extent, spline(1), 2 * kSplineRadius + 1, kCoarseStep, kOrigin - kSplineRadius,
            1,    kOrigin};
  }
  static Pass enlarge(Axis axis, int64_t extent) {
    return {axis, extent,        spline(kCoarseStep), kEnlargeTaps,
            1,    kEnlargeShift, kCoarseStep,         kCoarseStep * kCoarseMargin};
  }

  bool is_level() const { return step == 1 && spacing == 1; }
  auto arguments() const {
    return std::tuple_cat(taps.at, std::tuple(count, step, shift, spacing, origin));
  }

 private:
  static Taps spline(double gain) {
    Taps taps{kSplineRadius};
    for (int i = 0; i <= kSplineRadius; ++i) taps.at.at(i) = gain * kSpline.at(i);
    return taps;
  }
};

// Planes may have gaps between them, so the first pass is not along z. The last is along y.
std::vector<Pass> passes_for(AxisBlurs blurs, Dims size) {
  std::vector<Pass> passes, back;
  for (const Axis axis : {kY, kX, kZ}) {
    for (AxisBlur& blur = blurs.at(axis); blur.is_wide(); blur = blur.coarser()) {
      back.push_back(Pass::enlarge(axis, size[axis]));
      size[axis] = coarse_side(size[axis]);
      passes.push_back(Pass::shrink(axis, size[axis]));
    }
  }
  for (const Axis axis : {kX, kZ, kY}) {
    const AxisBlur& blur = blurs.at(axis);
    if (!blur.is_none()) passes.push_back(Pass::blur(axis, size[axis], blur.taps(kDeviations)));
  }
  passes.insert(passes.end(), back.rbegin(), back.rend());
  if (passes.empty() || passes.back().axis != kY) passes.push_back(Pass::blur(kY, size[kY]));
  if (passes.front().axis == kZ) passes.insert(passes.begin(), Pass::blur(kY, size[kY]));
  return passes;
}

// Between two passes, as (n * depth, y, x).
struct Averages {
  Held values, weights;
  int64_t depth;

  bool has_weights() const { return weights.memory != nullptr; }
  const View& weights_or_any() const { return has_weights() ? weights.view : values.view; }
};

// With the axis of a pass along z in the place of y.
View for_pass(const View& planes, Axis axis, int64_t depth) {
  if (axis != kZ) return planes;
  return planes.reshaped({planes.shape[0] / depth, depth, planes.shape[1] * planes.shape[2]});
}

// Calls body(part), where part(view) is a group of any of these views' first axis.
template <typename Body>
void in_groups(std::initializer_list<View> views, Body body) {
  int64_t cost = 1;
  for (const View& view : views) cost = std::max(cost, span_per_entry(view));
  for_each_group(views.begin()->shape[0], cost, [&](int64_t first, int64_t count) {
    body([=](const View& view) { return view.slice(0, first, count); });
  });
}

Averages spread(Call& call, const Averages& from, const Pass& pass, const View& gate) {
  const Type type = from.values.view.type;
  const int64_t depth = pass.axis == kZ ? pass.extent : from.depth;
  Dims shape = from.values.view.shape;
  shape[pass.axis] = pass.axis == kZ ? shape[0] / from.depth * depth : pass.extent;
  Averages to{make_tensor(call, {type, shape}), make_tensor(call, {type, shape}), depth};

  const View values = for_pass(from.values.view, pass.axis, from.depth);
  const View weights = for_pass(from.weights_or_any(), pass.axis, from.depth);
  const View new_values = for_pass(to.values.view, pass.axis, depth);
  const View new_weights = for_pass(to.weights.view, pass.axis, depth);
  const Choice choice = Choice(type)
                            .trait(pass.axis == kX ? tags::spread::kX : tags::spread::kY)
                            .trait(tags::spread::kLevel, pass.is_level());
  in_groups({values, new_values}, [&](auto part) {
    const auto run = [&](auto... numbers) {
      call.run(kernels::kSpread, choice, Buffer(call, part(values)), Buffer(call, part(weights)),
               from.has_weights(), numbers..., Buffer(call, gate), Buffer(call, part(new_values)),
               Buffer(call, part(new_weights)));
    };
    std::apply(run, pass.arguments());
  });
  return to;
}

}  // namespace

std::optional<Held> find_gaps(Call& call, const View& volumes, const std::array<int, 3>& radius) {
  Held gate = make_tensor(call, {Type::kInt32, {}});
  call.run(kernels::kGaps, Choice(volumes.type).trait(tags::gaps::kDense), Buffer(call, volumes),
           radius[kX], radius[kY], radius[kZ], Buffer(call, gate.view));
  if (!call.on_gpu() && *gate.view.as<int32_t>() == 0) return {};
  return gate;
}

void blur_carefully(Call& call, const View& planes, int64_t depth, const Careful& how,
                    const View& output) {
  const Held gate = output_or_scratch(call, how.gate, {Type::kInt32, {}});
  if (!how.gate) call.fill(View::dense(gate.view.data, {Type::kFloat32, {}}), 1);

  const std::vector<Pass> passes = passes_for(how.axes, {depth, planes.shape[1], planes.shape[2]});
  Averages last{{planes, {}}, {}, depth};
  for (size_t i = 0; i + 1 < passes.size(); ++i) last = spread(call, last, passes[i], gate.view);

  const View result = output.reshaped(planes.shape);
  const View base = how.finish.base.value_or(output).reshaped(planes.shape);
  in_groups({planes, last.values.view, result}, [&](auto part) {
    const auto run = [&](auto... numbers) {
      call.run(kernels::kMend, Choice(planes.type).trait(tags::mend::kY),
               Buffer(call, part(last.values.view)), Buffer(call, part(last.weights_or_any())),
               last.has_weights(), numbers..., Buffer(call, gate.view), Buffer(call, part(planes)),
               Buffer(call, part(base)), Buffer(call, part(result)), how.finish.base.has_value(),
               how.gate.has_value(), how.finish.sign, how.least_weight, Buffer(call, part(result)));
    };
    std::apply(run, passes.back().arguments());
  });
}

}  // namespace foveal
