#include "runtime/ops/distance/transform.h"

#include <cstring>

#include "generators/distance/constants.h"
#include "kernels/envelope.h"
#include "kernels/sweep.h"
#include "runtime/halide/buffer.h"

namespace foveal {
namespace {

namespace tag = tags::envelope;

enum Axis : uint8_t { kZ, kY, kX };

class Passes {
 public:
  Passes(Call& call, const Metric& metric, int64_t pixels, const DistanceResult& how = {})
      : call_(call), metric_(metric), pixels_(pixels), how_(how) {}

  Held make(Type type) const { return make_tensor(call_, {type, {pixels_}}); }

  Held sweep(const View& mask, bool inverts, Tag form) const {
    Held result = make(form.text == tags::sweep::kCosts.text ? metric_.type : Type::kInt32);
    call_.run(kernels::kSweep, Choice(result.view.type).trait(form), Buffer(call_, lines(mask, kZ)),
              inverts, metric_.weights[kZ], Buffer(call_, lines(result.view, kZ)));
    return result;
  }

  // The places of every level but the last; nothing for a short line.
  Held search_coarsely(const View& costs, Axis axis) const {
    const int64_t last = metric_.size[axis] - 1;
    int64_t stride = 1;
    while (stride * kSamplesPerInterval < last) stride *= kSamplesPerInterval;
    Held coarse;
    for (; stride > 1; stride /= kSamplesPerInterval) {
      Dims shape = lines(costs, axis).shape;
      shape[1] = divide_up(last, stride) + 1;
      Held finer = make_tensor(call_, {Type::kInt32, shape});
      search(costs, axis, coarse, stride, tag::kPlaces, finer.view);
      coarse = std::move(finer);
    }
    return coarse;
  }

  void finish(const View& costs, Axis axis, const Held& coarse, Tag form,
              const View& output) const {
    search(costs, axis, coarse, 1, form, lines(output, axis));
  }

 private:
  // As (outer, place, inner).
  View lines(const View& view, Axis axis) const {
    const int64_t inner = metric_.size.part(axis + 1, 3).product();
    return view.reshaped({pixels_ / (inner * metric_.size[axis]), metric_.size[axis], inner});
  }

  void search(const View& costs, Axis axis, const Held& coarse, int64_t stride, Tag form,
              const View& output) const {
    const bool has_coarse = coarse.memory != nullptr;
    const View unused =
        View::dense(costs.data, {Type::kInt32, {output.shape[0], 1, output.shape[2]}});
    int32_t infinity = 0;
    std::memcpy(&infinity, &how_.infinity, sizeof infinity);
    call_.run(kernels::kEnvelope,
              Choice(costs.type).trait(axis == kX ? tag::kAlong : tag::kAcross).trait(form),
              Buffer(call_, lines(costs, axis)), Buffer(call_, has_coarse ? coarse.view : unused),
              has_coarse, static_cast<int32_t>(stride), metric_.weights.at(axis), metric_.unit,
              !how_.squared, infinity, Buffer(call_, output));
  }

  Call& call_;
  const Metric& metric_;
  int64_t pixels_;
  DistanceResult how_;
};

}  // namespace

void find_distances(Call& call, const View& mask, const Metric& metric, const DistanceResult& how,
                    const View& output) {
  const Passes passes(call, metric, mask.size(), how);
  Held costs = passes.sweep(mask, false, tags::sweep::kCosts);
  if (metric.size[kY] > 1) {
    Held next = passes.make(metric.type);
    passes.finish(costs.view, kY, passes.search_coarsely(costs.view, kY), tag::kCosts, next.view);
    costs = std::move(next);
  }
  passes.finish(costs.view, kX, passes.search_coarsely(costs.view, kX),
                is_float(output.type) ? tag::kReal : tag::kWhole, output);
}

std::array<Held, 3> find_nearest(Call& call, const View& mask, const Metric& metric) {
  const Passes passes(call, metric, mask.size());
  Held costs = passes.sweep(mask, true, tags::sweep::kCosts);
  Held along_y;
  if (metric.size[kY] > 1) {
    const Held coarse = passes.search_coarsely(costs.view, kY);
    along_y = passes.make(Type::kInt32);
    Held next = passes.make(metric.type);
    passes.finish(costs.view, kY, coarse, tag::kPlaces, along_y.view);
    passes.finish(costs.view, kY, coarse, tag::kCosts, next.view);
    costs = std::move(next);
  }
  Held along_x = passes.make(Type::kInt32);
  passes.finish(costs.view, kX, passes.search_coarsely(costs.view, kX), tag::kPlaces, along_x.view);
  costs = {};
  // Apart, since GCC 11 would leak the others if it threw inside the braces.
  Held along_z = passes.sweep(mask, true, tags::sweep::kPlaces);
  return {std::move(along_x), std::move(along_y), std::move(along_z)};
}

}  // namespace foveal
