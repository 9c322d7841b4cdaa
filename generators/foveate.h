// Warped foveated sampling of a Gaussian pyramid, as docs/foveation.md defines it.
#pragma once

#include <Halide.h>

#include <cmath>
#include <vector>

#include "generators/float_bits.h"
#include "generators/layout.h"

namespace foveal {

struct Foveate {
  // A patch pixel is `pixel` along `axis` (0 is x). Its `spot` 0 is its centre, and 1 to 4 are its
  // subsamples. Gaze k of image n.
  Halide::Var pixel{"pixel"}, spot{"spot"}, axis{"axis"}, level{"level"};
  Halide::Var x{"x"}, y{"y"}, c{"c"}, k{"k"}, n{"n"}, sample{"sample"};

  // The warp acts on each axis alone, so its costly part is tables, which are built in double.
  Halide::Func warp{"warp"};      // {offset in level-0 pixels, (offset / sigma)^2, scale^2}
  Halide::Func lookup{"lookup"};  // {the lower of two pixels in a level, the upper one's share}
  Halide::Func levels_read{"levels_read"};  // Per gaze. Coarser ones weigh too little to matter.
  Halide::Func weights{"weights"}, total{"total"}, output{"patches"};
  Halide::RDom subsample{0, 16, "subsample"};
  int channels_together;  // The channel count is a multiple of this.

  struct Request {
    Halide::Expr level_count, patch_width, patch_height;
    Halide::Expr blank_unused;  // A gaze of radius 0 gives zeros: spot's unused rows.
  };

  // Entries of `levels` past the level count are never weighted, but must be readable.
  Foveate(const std::vector<Halide::ImageParam>& levels, const Halide::ImageParam& gazes,
          const Request& request, int channels_together)
      : channels_together(channels_together), levels_(levels), gazes_(gazes), request_(request) {
    define_warp();
    define_lookup();
    define_weights();

    Expr blend = 0.0f;
    for (int l = 0; l < static_cast<int>(levels.size()); ++l) {
      const Expr weight = weights(x, y, subsample, k, n)[l];
      // A level outside the window must not pass on its NaN or infinity.
      const Expr term = Halide::select(weight > 0, weight * bilinear(l, subsample), 0.0f);
      blend += Halide::Internal::Call::make(Halide::Float(32), Halide::Internal::Call::if_then_else,
                                            {l < levels_read(k, n), term, 0.0f},
                                            Halide::Internal::Call::PureIntrinsic);
    }
    total(x, y, c, k, n) = 0.0f;
    total(x, y, c, k, n) += blend * (1.0f / 16);

    const Expr blank = request.blank_unused && bits_of(gazes(3, k, n)) == 0;
    output(x, y, c, k, n) = float_of(
        Halide::select(blank, 0, gaze_is_finite(), bits_of(total(x, y, c, k, n)), kNanBits));
  }

 private:
  using Expr = Halide::Expr;
  static constexpr double kSingleSampleScale = 1.25;

  Expr gaze_is_finite() const {
    Expr finite = Halide::Internal::const_true();
    for (int i = 0; i < 5; ++i) finite = finite && is_finite_bits(bits_of(gazes_(i, k, n)));
    return finite;
  }

  // A value that is not finite is replaced, so that it cannot steer a read.
  Expr parameter(const Expr& index) const {
    const Expr bits = bits_of(gazes_(index, k, n));
    return float_of(Halide::select(is_finite_bits(bits), bits, 0));
  }

  Expr positive_parameter(int index) const {
    return Halide::max(Halide::cast<double>(parameter(index)), real(1e-3));
  }

  // Abramowitz and Stegun 7.1.26.
  static Expr erf_approximation(const Expr& v) {
    const Expr t = 1 / (1 + real(0.3275911) * v);
    Expr polynomial = real(0);
    for (const double alpha : {1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592}) {
      polynomial = (polynomial + real(alpha)) * t;
    }
    return 1 - Halide::exp(-v * v) * polynomial;
  }

  // Winitzki's approximation of the inverse of erf, squared, in a form that does not cancel.
  static Expr inverse_erf_squared(const Expr& z) {
    const Expr z2 = z * z;
    const Expr series = -z2 * (1 + z2 * (real(1.0 / 2) + z2 * real(1.0 / 3)));
    const Expr log = Halide::select(z2 < real(1e-4), series, Halide::log(1 - z2));
    const Expr numerator = -log / real(0.147);
    const Expr t = real(2 / (0.147 * M_PI)) + log / 2;
    return numerator / (t + Halide::sqrt(t * t + numerator));
  }

  void define_warp() {
    using Halide::cast;
    const Expr sigma = positive_parameter(2);
    const Expr mass = Halide::min(
        erf_approximation(positive_parameter(3) / (sigma * real(M_SQRT2))), real(0.999));
    const Expr size = Halide::select(axis == 0, request_.patch_width, request_.patch_height);
    const Expr half = cast<double>(Halide::max(request_.patch_width, request_.patch_height, 2)) / 2;
    const Expr shift = Halide::select(spot == 0, real(0), cast<double>(2 * spot - 5) / 8);
    const Expr v = cast<double>(2 * pixel + 1 - size) / 2 + shift;
    const Expr e2 = inverse_erf_squared(mass * Halide::clamp(v / half, real(-1), real(1)));
    const Expr offset = sigma * Halide::sqrt(2 * e2);
    const Expr scale =
        sigma * real(std::sqrt(M_PI / 2) / kSingleSampleScale) * mass * Halide::exp(e2) / half;
    // The cap is far past the coarsest level, and keeps the square finite.
    warp(pixel, spot, axis, k, n) = {Halide::select(v < 0, -offset, offset), cast<float>(2 * e2),
                                     cast<float>(Halide::min(scale * scale, real(1e12)))};
  }

  void define_lookup() {
    using Halide::cast;
    const Expr full = Halide::select(axis == 0, extent(0, 0), extent(0, 1));
    const Expr size = Halide::max(full >> cast<uint32_t>(level), 1);
    const Expr centre = cast<double>(parameter(Halide::clamp(axis, 0, 1)));
    const Expr unit = (centre + warp(pixel, spot, axis, k, n)[0]) / cast<double>(full);
    const Expr at =
        Halide::clamp(unit * cast<double>(size) - real(0.5), real(0), cast<double>(size - 1));
    lookup(pixel, spot, level, axis, k, n) = {cast<int>(at), cast<float>(at - Halide::floor(at))};
  }

  Expr extent(int l, int along) const { return levels_[l].dim(along).extent(); }

  // A table's entry for one of a pixel's 16 samples. All 16 fall on the centre of a pixel that the
  // warp hardly shrinks.
  template <typename Table>
  Expr at_sample(int along, const Expr& which, Table table) const {
    const Expr shrunk = Halide::max(warp(x, 0, 0, k, n)[2], warp(y, 0, 1, k, n)[2]) > 1.0f;
    const Expr position = along == 0 ? x : y;
    return Halide::select(shrunk, table(position, 1 + (along == 0 ? which % 4 : which / 4)),
                          table(position, 0));
  }

  // warped(axis, field) is a sample's entry of the warp table.
  template <typename Warped>
  Expr level_of_detail(Warped warped) const {
    const Expr squared = Halide::max(1.0f, warped(0, 1) + warped(1, 1), warped(0, 2), warped(1, 2));
    return Halide::min(Halide::log(squared) * static_cast<float>(0.5 / M_LN2),
                       Halide::cast<float>(request_.level_count - 1));
  }

  void define_weights() {
    const auto warped = [&](int along, int field) {
      return at_sample(along, sample, [&](const Expr& position, const Expr& at) -> Expr {
        return warp(position, at, along, k, n)[field];
      });
    };
    const Expr detail = level_of_detail(warped);
    const Expr spread = Halide::clamp(parameter(4), 1e-3f, 1e9f);
    const Expr falloff = -0.5f / (spread * spread);

    // The corner's sample is the coarsest. Past `reach` from it a level weighs under 1e-8 of the
    // nearest one.
    const Expr corner = level_of_detail(
        [&](int along, int field) -> Expr { return warp(0, 1, along, k, n)[field]; });
    const Expr reach = Halide::min(Halide::sqrt(38 * spread * spread + 0.25f), 3.5f);
    levels_read(k, n) = Halide::min(Halide::cast<int>(corner + reach) + 1, request_.level_count);

    std::vector<Expr> raw;
    Expr sum = 0.0f;
    for (int l = 0; l < static_cast<int>(levels_.size()); ++l) {
      const Expr distance = static_cast<float>(l) - detail;
      const Expr exponent = distance * distance * falloff;
      // Smaller weights vanish beside the floor under their sum, and denormals are slow.
      const Expr used =
          l < request_.level_count && exponent > -60.0f && distance <= 3.0f && distance > -4.0f;
      raw.push_back(Halide::select(used, Halide::exp(Halide::max(exponent, -60.0f)), 0.0f));
      sum += raw.back();
    }
    const Expr scale = 1.0f / Halide::max(sum, 1e-6f);
    for (Expr& weight : raw) weight *= scale;
    weights(x, y, sample, k, n) = Halide::Tuple(raw);
  }

  Expr bilinear(int l, const Expr& which) const {
    struct Taps {
      Expr low, high, share;
    };
    const auto taps = [&](int along) {
      const auto field = [&](int index) {
        return at_sample(along, which, [&](const Expr& position, const Expr& at) -> Expr {
          return lookup(position, at, l, along, k, n)[index];
        });
      };
      const Expr last = extent(l, along) - 1;
      const Expr low = Halide::unsafe_promise_clamped(field(0), 0, last);
      // A neighbour without a share is not read: it may be past the edge, or NaN.
      const Expr high = low + Halide::select(field(1) > 0, 1, 0);
      return Taps{low, Halide::unsafe_promise_clamped(high, 0, last), field(1)};
    };
    const Taps across = taps(0);
    const Taps down = taps(1);
    const auto mixed = [](const Expr& a, const Expr& b, const Expr& share) {
      return a * (1.0f - share) + b * share;
    };
    const auto row = [&](const Expr& at) {
      return mixed(Halide::cast<float>(levels_[l](across.low, at, c, n)),
                   Halide::cast<float>(levels_[l](across.high, at, c, n)), across.share);
    };
    return mixed(row(down.low), row(down.high), down.share);
  }

  std::vector<Halide::ImageParam> levels_;
  Halide::ImageParam gazes_;
  Request request_;
};

}  // namespace foveal
