// A tuned blur runs first. Only if that meets a missing pixel does the general one mend its result.
#include "runtime/ops/gaussian/gaussian.h"

#include <algorithm>

#include "runtime/ops/common/batch.h"
#include "runtime/ops/common/images.h"
#include "runtime/ops/gaussian/careful.h"
#include "runtime/ops/gaussian/options.h"
#include "runtime/ops/gaussian/quick.h"
#include "runtime/ops/repack/repack.h"

namespace foveal {
namespace {

// `shape` is (n, z, y, x). The edge repeats, so along an axis of one pixel there is nothing to do.
AxisBlurs blurs_for(const Sigmas& sigmas, const Dims& shape) {
  AxisBlurs blurs;
  for (int axis = 0; axis < 3; ++axis) {
    if (shape[axis + 1] > 1) blurs.at(axis) = AxisBlur(sigmas.at(axis));
  }
  return blurs;
}

// After a tuned blur of floats into `output`, which is (n, z, y, x).
std::optional<Held> gate_after(Call& call, const AxisBlurs& blurs, const View& output) {
  const auto& [z, y, x] = blurs;
  if (z.is_none() && y.is_none() && x.is_none()) return {};
  return find_gaps(call, output, {z.radius(), y.radius(), x.radius()});
}

// Dense (n, y, x).
Held mixed(Call& call, const View& images, const std::optional<View>& weights,
           const std::optional<View>& gate = {}) {
  const Dims& size = images.shape;
  Held mix = make_tensor(call, {real_type(images.type), {size[0], size[2], size[3]}});
  score(call, images, {{}, {}, {}, weights, gate}, mix.view);
  return mix;
}

// `planes` is (n * z, y, x), and `output` (n, z, y, x).
void blur_quickly(Call& call, const View& planes, const AxisBlurs& blurs, const Finish& finish,
                  const View& output) {
  const auto& [z, y, x] = blurs;
  const bool is_plain = finish.sign == 1 && !finish.base;
  const bool is_last = z.is_none() && (is_plain || !y.is_wide());
  const Held flat = is_last ? Held{output.reshaped(planes.shape), {}}
                            : make_tensor(call, {output.type, planes.shape});
  if (y.is_wide()) {
    blur_widely(call, arranged(call, planes, planes.type, {1, 2, 3}, 2).view, y, x, flat.view);
  } else {
    score(call, planes.with_axis(1), {y, x, is_last ? finish : Finish{}, {}, {}}, flat.view);
  }
  if (is_last) return;
  // A volume is an image whose rows are its planes.
  const Dims rows = z.is_none()
                        ? planes.shape
                        : Dims{output.shape[0], output.shape[1], planes.shape[1] * planes.shape[2]};
  score(call, flat.view.reshaped(rows).with_axis(1), {z, {}, finish, {}, {}},
        output.reshaped(rows));
}

Spec result_of(const Spec& image, const double* sigma, int32_t ndim) {
  read_sigmas("sigma", sigma, BatchAxes(image.shape, ndim).size);
  return {real_type(image.type), image.shape};
}

}  // namespace

Sigmas read_sigmas(const char* name, const double* given, const Dims& size) {
  require(given != nullptr, name, " is null");
  Sigmas sigmas{};
  Dims widest = size;
  for (int axis = 0; axis < size.size(); ++axis) {
    require_range(name, given[axis], 0, kWidestSigma);
    sigmas.at(3 - size.size() + axis) = given[axis];
    if (given[axis] > kWidestDirect && size[axis] > 1)
      widest[axis] = std::max(size[axis], coarse_side(size[axis]));
  }
  require(widest.product() <= kMostElements, "an image of shape ", size, " is too thin for a ",
          name, " above ", kWidestDirect, " along its short axes");
  return sigmas;
}

void blur_volumes(Call& call, const View& volumes, const Sigmas& sigmas, const Finish& finish,
                  const View& output) {
  const AxisBlurs blurs = blurs_for(sigmas, volumes.shape);
  const auto& [z, y, x] = blurs;
  const View result = output.reshaped(volumes.shape);
  const bool has_wide_plane = y.is_wide() || x.is_wide();
  std::optional<Held> gate;
  if (!z.is_wide() &&
      (!has_wide_plane || (output.type == Type::kFloat32 && shrink_together(y, x)))) {
    blur_quickly(call, arranged(call, volumes, volumes.type, {2, 3, 4}).view, blurs, finish,
                 result);
    if (is_float(volumes.type)) gate = gate_after(call, blurs, result);
    if (!gate) return;
  }
  blur_carefully(call, arranged(call, volumes, output.type, {2, 3, 4}, 2).view, volumes.shape[1],
                 {blurs, finish, gate ? std::optional(gate->view) : std::nullopt}, result);
}

void blur_mix(Call& call, const View& images, const std::optional<View>& weights,
              const Sigmas& sigmas, const Finish& finish, const View& output) {
  if (images.shape[1] == 1 && !weights) return blur_volumes(call, images, sigmas, finish, output);
  const View result = output.reshaped({images.shape[0], 1, images.shape[2], images.shape[3]});
  const AxisBlurs blurs = blurs_for(sigmas, result.shape);
  const auto& [z, y, x] = blurs;
  if (y.is_wide() || x.is_wide()) {
    return blur_volumes(call, mixed(call, images, weights).view.with_axis(1), sigmas, finish,
                        output);
  }
  score(call, images, {y, x, finish, weights, {}}, result.at(1, 0));
  if (!is_float(images.type)) return;
  if (const std::optional<Held> gate = gate_after(call, blurs, result)) {
    blur_carefully(call, mixed(call, images, weights, gate->view).view, 1,
                   {blurs, finish, gate->view}, output);
  }
}

void bridge_gaps(Call& call, const View& planes, const std::array<int64_t, 2>& radius,
                 const View& output) {
  copy_into(call, planes, output);
  const std::optional<Held> gate =
      find_gaps(call, output.reshaped(Dims{1} + output.shape), {0, 0, 0});
  if (!gate) return;
  const auto reaching = [](int64_t pixels) {
    return AxisBlur(std::clamp((static_cast<double>(pixels) - 0.1) / 3, 0.0, double{kWidestSigma}));
  };
  blur_carefully(call, planes, 1,
                 {{AxisBlur(), reaching(radius[0]), reaching(radius[1])}, {}, gate->view, 0},
                 output);
}

}  // namespace foveal

using namespace foveal;

foveal_status foveal_gaussian_query(const foveal_tensor* image, const double* sigma, int32_t ndim,
                                    foveal_spec* spec) {
  return guarded("foveal_gaussian", [&] {
    write_spec(result_of(read_spec("image", image, kRealTypes), sigma, ndim), spec);
  });
}

foveal_status foveal_gaussian(foveal_context* context, const foveal_tensor* image,
                              const double* sigma, int32_t ndim, const foveal_tensor* output) {
  return guarded(__func__, [&] {
    Call call(context);
    Arguments arguments(call);
    const View input = arguments.input("image", image, kRealTypes);
    const View result =
        arguments.output("output", output, result_of({input.type, input.shape}, sigma, ndim));
    const BatchAxes axes(input.shape, ndim);
    const Sigmas sigmas = read_sigmas("sigma", sigma, axes.size);
    axes.for_volumes(call, input, result, [&](const View& volumes, const View& part) {
      blur_volumes(call, volumes, sigmas, {}, part);
    });
  });
}
