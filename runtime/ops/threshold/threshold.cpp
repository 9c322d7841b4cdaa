#include "runtime/ops/threshold/threshold.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>

#include "generators/threshold/constants.h"
#include "kernels/noise_cut.h"
#include "kernels/otsu.h"
#include "kernels/sample.h"
#include "runtime/core/structs.h"
#include "runtime/halide/buffer.h"
#include "runtime/ops/common/batch.h"
#include "runtime/ops/common/images.h"
#include "runtime/ops/quantile/quantile_kernel.h"
#include "runtime/ops/repack/repack.h"
#include "runtime/ops/threshold/options.h"

namespace foveal {
namespace {

void otsu(Call& call, const View& rows, Tag form, bool has_bytes, const View& thresholds) {
  call.run(kernels::kOtsu, Choice(rows.type).trait(form), Buffer(call, rows), has_bytes,
           Buffer(call, thresholds));
}

// On the CPU. False, with nothing written, unless all the values fit 16 bits, which take one pass.
bool otsu_of_small_values(Call& call, const View& rows, const View& thresholds) {
  constexpr int64_t kPiece = 1 << 16;
  const Held small = make_tensor(call, {Type::kUint16, rows.shape});
  std::atomic<bool> fits{true};
  call.parallel_for(static_cast<int>(divide_up(rows.size(), kPiece)), [&](int piece) {
    const int64_t count = fits ? std::min(kPiece, rows.size() - piece * kPiece) : 0;
    const double* from = rows.as<double>() + piece * kPiece;
    uint16_t* to = small.view.as<uint16_t>() + piece * kPiece;
    uint64_t high_bits = 0;
    for (int64_t i = 0; i < count; ++i) {
      // Adding 2^52 leaves a small integer in the low bits, under those of 2^52 itself.
      const double shifted = from[i] + 0x1p52;
      uint64_t bits = 0;
      std::memcpy(&bits, &shifted, sizeof bits);
      high_bits |= bits ^ 0x4330'0000'0000'0000;
      to[i] = static_cast<uint16_t>(bits);
    }
    if (high_bits > UINT16_MAX) fits = false;
  });
  if (!fits) return false;
  const Held found = make_tensor(call, {Type::kFloat32, thresholds.shape});
  otsu(call, small.view, tags::otsu::kWide, false, found.view);
  copy_into(call, found.view, thresholds);
  return true;
}

void otsu_of_wide_integers(Call& call, const View& score, const View& thresholds) {
  // An image's bins take up to 4 MB, however small it is. This holds them to 128 MB.
  const int64_t cost = std::max(span_per_entry(score), int64_t{1} << 26);
  for_each_group(score.shape[0], cost, [&](int64_t first, int64_t count) {
    const View rows = score.slice(0, first, count);
    const View found = thresholds.slice(0, first, count);
    if (rows.type == Type::kFloat64 && !call.on_gpu() && otsu_of_small_values(call, rows, found))
      return;
    if (rows.type != Type::kFloat32) {
      otsu(call, rows, tags::otsu::kWide, false, found);
      return;
    }
    const Held doubles = dense_copy(call, rows, Type::kFloat64);
    const Held wide = make_tensor(call, {Type::kFloat64, found.shape});
    otsu(call, doubles.view, tags::otsu::kWide, false, wide.view);
    copy_into(call, wide.view, found);
  });
}

// Rows hold the noise's pairs, unless they are too short and another axis is longer.
int noise_axis(const Dims& shape, int64_t step) {
  int axis = 3;
  for (const int other : {2, 1}) {
    if (shape[axis] <= step && shape[other] > shape[axis]) axis = other;
  }
  return axis;
}

// With "auto", `thresholds` holds Otsu's already.
void clear_the_noise(Call& call, const View& volumes, const Method& how, const View& thresholds,
                     const std::optional<View>& quartiles) {
  const int64_t count = volumes.shape[0];
  const View rows = volumes.reshaped({count, volumes.size() / count});
  const int axis = noise_axis(volumes.shape, how.step);
  const auto extent = static_cast<int>(volumes.shape[axis]);
  const auto step = static_cast<int>(extent > how.step ? how.step : (extent + 1) / 2);
  const auto stride = static_cast<int>(volumes.shape.part(axis + 1, 4).product());
  const int64_t size = std::min<int64_t>(rows.shape[1], kSampleSize);
  const bool has_otsu = how.method == FOVEAL_THRESHOLD_AUTO;

  const Held sample = make_tensor(call, {thresholds.type, {3, count, size}});
  call.run(kernels::kSample, Choice(rows.type).trait(tags::sample::kDense), Buffer(call, rows),
           step, stride, extent, Buffer(call, thresholds), has_otsu, Buffer(call, sample.view));
  const Held quantiles = make_tensor(call, {thresholds.type, {kSampleShares.size(), 2, count}});
  select_quantiles(call, sample.view.reshaped({1, 2 * count, size}),
                   {kSampleShares.data(), FOVEAL_METHOD_LINEAR, FOVEAL_NAN_OMIT},
                   quantiles.view.reshaped({kSampleShares.size(), 1, 2 * count}));
  call.run(kernels::kNoiseCut, Choice(thresholds.type).trait(tags::noise_cut::kDense),
           Buffer(call, sample.view.at(0, 2)), Buffer(call, quantiles.view), how.snr,
           Buffer(call, thresholds), has_otsu, Buffer(call, thresholds));
  if (quartiles) copy_into(call, quantiles.view.at(0, kQuartile).at(0, 1), *quartiles);
}

// The checked shapes of a call.
struct Request {
  foveal_threshold_options options;
  BatchAxes axes;
  Spec result;

  Request(const Spec& image, const foveal_threshold_options* given)
      : options(read_options(given)),
        axes(image.shape, options.ndim),
        result{real_type(image.type), axes.batch} {
    require(options.method >= FOVEAL_THRESHOLD_OTSU, "method is ",
            kThresholdNames.at(options.method), ", but must be auto, otsu or noise");
  }
};

}  // namespace

void find_thresholds(Call& call, const View& volumes, Type values, const Method& how,
                     const View& thresholds, const std::optional<View>& quartiles) {
  if (quartiles && how.method == FOVEAL_THRESHOLD_OTSU)
    find_quartiles(call, volumes, how.step, *quartiles);
  const int64_t pixels = volumes.size() / volumes.shape[0];
  for_each_group(volumes.shape[0], 3 * pixels, [&](int64_t first, int64_t count) {
    const View part = volumes.slice(0, first, count);
    const View found = thresholds.slice(0, first, count);
    if (how.method != FOVEAL_THRESHOLD_NOISE) {
      if (is_float(values) || size_of(values) == 1) {
        otsu(call, part.reshaped({count, pixels}), tags::otsu::kDense, !is_float(values), found);
      } else {
        otsu_of_wide_integers(call, part.reshaped({count, pixels}), found);
      }
    }
    if (how.method != FOVEAL_THRESHOLD_OTSU)
      clear_the_noise(call, part, how, found,
                      quartiles ? std::optional(quartiles->slice(0, first, count)) : std::nullopt);
  });
}

void find_quartiles(Call& call, const View& volumes, int64_t step, const View& quartiles) {
  const Held unused = make_tensor(call, {quartiles.type, quartiles.shape});
  find_thresholds(call, volumes, volumes.type, {FOVEAL_THRESHOLD_NOISE, 0, step}, unused.view,
                  quartiles);
}

}  // namespace foveal

using namespace foveal;

foveal_status foveal_threshold_options_init(foveal_threshold_options* options, size_t size) {
  return init_struct(__func__, options, size);
}

foveal_status foveal_threshold_query(const foveal_tensor* image,
                                     const foveal_threshold_options* options, foveal_spec* spec) {
  return guarded("foveal_threshold", [&] {
    write_spec(Request(read_spec("image", image, kRealTypes), options).result, spec);
  });
}

foveal_status foveal_threshold(foveal_context* context, const foveal_tensor* image,
                               const foveal_tensor* output,
                               const foveal_threshold_options* options) {
  return guarded(__func__, [&] {
    Call call(context);
    Arguments arguments(call);
    const View input = arguments.input("image", image, kRealTypes);
    const Request request({input.type, input.shape}, options);
    const View result = arguments.output("output", output, request.result);
    if (input.size() == 0 && result.size() > 0) fill_with(call, NAN, result);
    request.axes.for_volumes(call, input, result, [&](const View& volumes, const View& part) {
      const Held dense = made_dense(call, volumes);
      find_thresholds(call, dense.view, input.type, {request.options.method, request.options.snr},
                      part.reshaped({part.size()}));
    });
  });
}
