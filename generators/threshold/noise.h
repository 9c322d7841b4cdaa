// The thresholds that stand clear of an image's noise: a sample for the quantiles that they take,
// and the step from those to the threshold.
#pragma once

#include <Halide.h>

#include <vector>

#include "generators/common/float_bits.h"
#include "generators/common/knobs.h"
#include "generators/common/layout.h"
#include "generators/common/missing.h"
#include "generators/threshold/constants.h"

namespace foveal {

// One pixel from each of kSampleSize equal stretches of an image, at a place that no pattern in the
// image can follow. Row 0 holds its value unless that is above the image's ceiling, row 1 how far
// it is from a later pixel's, and row 2 its value. What does not exist is NaN.
struct Sample {
  struct Request {
    Halide::ImageParam pixels;  // (pixel, n)
    // The later pixel lies `step` along an axis with this stride and extent.
    Halide::Expr step, stride, extent;
    Halide::ImageParam ceilings;
    Halide::Expr has_ceilings;
  };

  Halide::Var index{"index"}, row{"row"}, n{"n"};
  Halide::Func places{"places"}, pairs{"pairs"}, output{"sample"};

  explicit Sample(const Request& request) {
    using Halide::cast;
    using Halide::Expr;
    const Expr length = request.pixels.width();
    const auto start = [&](const Expr& of) {
      return Halide::select(length > kSampleSize,
                            cast<int>(cast<int64_t>(of) * length / kSampleSize), of);
    };
    Expr scrambled = cast<uint32_t>(index) * Expr(0x9e3779b1U);
    scrambled = (scrambled ^ (scrambled >> 15)) * Expr(0x85ebca6bU);
    const Expr stretch = cast<uint64_t>(start(index + 1) - start(index));
    const Expr place = start(index) + cast<int>(stretch * scrambled >> 32);
    const Expr along =
        cast<int>(cast<uint32_t>(place) % cast<uint32_t>(request.stride * request.extent));
    const Expr is_early = along < (request.extent - request.step) * request.stride;
    places(index) = {place, place + Halide::select(is_early, request.step * request.stride, 0),
                     is_early};
    const Expr has_later = places(index)[2];
    const auto at = [&](const Expr& pixel) {
      return request.pixels(Halide::unsafe_promise_clamped(pixel, 0, length - 1), n);
    };
    pairs(index, n) = {at(places(index)[0]), at(places(index)[1])};
    const Expr own = pairs(index, n)[0], later = pairs(index, n)[1];
    const Halide::Type type = real_type(own.type());
    const Expr is_low =
        !request.has_ceilings || cast(type, own) <= when(request.has_ceilings, request.ceilings(n));
    output(index, n, row) =
        either(row != 1, or_nan(is_present(own) && (is_low || row == 2), cast(type, own)),
               or_nan(is_present(own) && is_present(later) && has_later,
                      Halide::abs(cast(type, own) - cast(type, later))));
  }
};

struct NoiseCut {
  static constexpr int kShares = 16, kLanes = kShares * kShares, kSteps = 8;  // Of a piece.

  Halide::Var lane{"lane"}, piece{"piece"}, n{"n"};
  // Of the sample's heights above Otsu's threshold: {count, sum, sum of squares}, and the count and
  // the sum of those that are positive. Each Func adds up the one before.
  Halide::Func by_lane{"by_lane"}, by_share{"by_share"}, by_piece{"by_piece"}, moments{"moments"};
  Halide::Func output{"thresholds"};

  // `values` is row 2 of a Sample, and `quantiles` (n, row, share) of its others. With Otsu's
  // thresholds this is "auto".
  NoiseCut(const Halide::ImageParam& values, const Halide::ImageParam& quantiles,
           const Halide::Expr& snr, const Halide::ImageParam& otsu, const Halide::Expr& has_otsu) {
    using Halide::Expr;
    const auto value = [&](int row, Share share) {
      const Expr found = quantiles(n, row, int{share});
      return Halide::cast<double>(or_zero(is_present(found), found));
    };
    const Expr noise = value(1, kQuartile) / real(kQuartileOfNoise);
    const Expr median = value(0, kMedian);
    // The lower class of Gaussian noise reaches 1.6 deviations below its median. Sparse counts of
    // photons reach less far, and make up for it with a long tail above.
    const Expr depth =
        Halide::clamp(median - value(0, kBottom), noise * real(0.7), noise * real(1.4));
    const Expr one_sided = Halide::select(depth > 0, noise * real(1.4) / depth, real(1));
    const Expr deviations = Halide::select(has_otsu, 6 * one_sided, snr);
    const Expr cut = Halide::cast(otsu.type(), median + deviations * noise);

    const Expr has_values = is_present(quantiles(n, 0, int{kMedian}));
    const Expr otsus = when(has_otsu, otsu(n));
    const Expr stands = !has_values || otsus > cut || has_two_classes(values, otsus, noise);
    output(n) = either(has_otsu && stands, otsus, or_nan(has_values, cut));
  }

 private:
  // Where objects crowd, most differences are theirs and pass for noise. But Otsu's cut accounts
  // for only 64% of the variance of Gaussian noise, and 75% of uniform noise or a slope.
  Halide::Expr has_two_classes(const Halide::ImageParam& values, const Halide::Expr& cut,
                               const Halide::Expr& noise) {
    using Halide::cast;
    using Halide::Expr;
    const auto add_up = [&](const Halide::FuncRef& sums, const Halide::Tuple& terms) {
      Halide::FuncRef target = sums;
      target = Halide::Tuple(std::vector<Expr>(terms.size(), 0.0f));
      target += terms;
    };
    const Halide::RDom step(0, kSteps, "step"), share(0, kShares, "share");
    const Halide::RDom pieces(0, (values.width() - 1) / (kSteps * kLanes) + 1, "pieces");
    const Expr index = (piece * kSteps + step) * kLanes + lane;
    const Expr value = values(within(index, values.width()), n);
    const Expr counts = index < values.width() && is_present(value);
    // In units of the noise, float32 holds the squares for any type.
    const Expr least = real(value.type().bits() == 32 ? 0x1p-120 : 0x1p-1020);
    const Expr unit = cast(value.type(), Halide::max(noise, least));
    const Expr far = cast(value.type(), 1e9f);
    const Expr height =
        cast<float>(Halide::clamp((either(counts, value, cut) - cut) / unit, -far, far));
    add_up(by_lane(lane, piece, n), {cast<float>(counts), height, height * height,
                                     cast<float>(height > 0), Halide::max(height, 0.0f)});
    add_up(by_share(lane, piece, n), by_lane(share * kShares + lane, piece, n));
    add_up(by_piece(piece, n), by_share(share, piece, n));
    add_up(moments(n), by_piece(pieces, n));

    const auto sum = [&](int i) { return cast<double>(moments(n)[i]); };
    const Expr gap = sum(4) * sum(0) - sum(3) * sum(1);
    const Expr variance = sum(2) * sum(0) - sum(1) * sum(1);
    return gap * gap > real(0.76) * variance * sum(3) * (sum(0) - sum(3));
  }
};

void schedule_cpu(Sample& p, const Knobs& knobs);
void schedule_gpu(Sample& p, const Knobs& knobs);
void schedule_cpu(NoiseCut& p, const Knobs& knobs);
void schedule_gpu(NoiseCut& p, const Knobs& knobs);

}  // namespace foveal
