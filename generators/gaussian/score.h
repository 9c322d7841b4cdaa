// A mix of the channels under a separable blur, less a base. A missing pixel, or one so large that
// a sum could overflow, turns all in its reach to NaN, for spread.h to mend.
#pragma once

#include <Halide.h>

#include <array>
#include <vector>

#include "generators/common/knobs.h"
#include "generators/common/layout.h"
#include "generators/common/missing.h"
#include "generators/gaussian/constants.h"
#include "generators/gaussian/gate.h"

namespace foveal {

// A blur is its centre plus the weighted departures from that, so that it keeps a flat region's
// value exactly, however the taps round.
struct Score {
  struct Axis {
    Halide::Expr radius;
    std::vector<Halide::Expr> taps;  // Of each pixel at distance 1, 2 and so on.
  };

  struct Request {
    Halide::ImageParam image;  // If of integers, the sum of its channels is exact in float32.
    int channels;              // The channel count if it is known when generating, and otherwise 0.
    std::array<Axis, 2> axes;  // x, then y.
    Halide::Expr sign;
    Halide::ImageParam weights;  // Per channel. Without them the mix is the mean.
    Halide::Expr has_weights;
    Halide::ImageParam base;
    Halide::Expr has_base, gate;
    bool on_gpu;
  };

  Halide::Var x{"x"}, y{"y"}, n{"n"}, tap{"tap"}, axis{"axis"};
  Halide::Func taps{"taps"}, mix{"mix"}, blur_y{"blur_y"}, blur_x{"blur_x"}, output{"score"};
  Halide::RDom offset_x, offset_y;
  Halide::Expr radius_x;
  Halide::ImageParam image;
  bool loops_over_channels;

  explicit Score(const Request& request)
      : offset_x(1, request.axes[0].radius, "offset_x"),
        offset_y(1, request.axes[1].radius, "offset_y"),
        radius_x(request.axes[0].radius),
        image(request.image),
        loops_over_channels(request.channels == 0),
        request_(request),
        type_(request.base.type()),
        has_floats_(request.image.type().is_float()) {
    taps(tap, axis) = Halide::mux(axis, {taps_of(0), taps_of(1)});
    const Halide::Expr blurs = request.axes[0].radius + request.axes[1].radius > 0;
    Halide::Func plain("plain");  // Or the strictness of the headroom would reach into the mix.
    plain(x, y, n) = mixed();
    mix(x, y, n) = has_floats_
                       ? with_headroom(plain(x, y, n), Halide::select(blurs, number(4), number(1)))
                       : plain(x, y, n);
    blur_y(x, y, n) = mix(x, y, n);
    blur_y(x, y, n) += taps(offset_y, 1) *
                       departure(mix(x, y - offset_y, n), mix(x, y, n), mix(x, y + offset_y, n));
    blur_x(x, y, n) = blur_y(x, y, n);
    blur_x(x, y, n) += taps(offset_x, 0) * departure(blur_y(x - offset_x, y, n), blur_y(x, y, n),
                                                     blur_y(x + offset_x, y, n));
    define_output();
  }

 private:
  using Expr = Halide::Expr;

  Expr typed(const Expr& value) const { return Halide::cast(type_, value); }
  Expr number(double value) const { return Halide::Internal::make_const(type_, value); }
  Expr weight(const Expr& c) const {
    return Halide::select(request_.has_weights, request_.weights(c), number(1));
  }
  Expr channels() const { return Layout(request_.image, 2).channels(); }

  Expr taps_of(int index) const {
    std::vector<Expr> all;
    for (const Expr& one : request_.axes.at(index).taps) all.push_back(typed(one));
    return Halide::mux(tap - 1, all);
  }

  // Exact if the quotient is a float: the rounding of a third is too small to move it.
  Expr divided(const Expr& total, const Expr& is_mean) const {
    if (request_.channels == 3) return total * Halide::select(is_mean, number(1.0 / 3), number(1));
    const Expr count = typed(Halide::select(is_mean, channels(), 1));
    if (!request_.on_gpu || type_.bits() == 64) return Halide::strict_float(total / count);
    // The GPU's plain division is approximate.
    using Halide::Internal::Call;
    return Call::make(type_, "__nv_fdiv_rn", {total, count}, Call::PureExtern);
  }

  // Integers are divided at the end, once per pixel. A sum of equal floats may round or overflow.
  Expr mixed() const {
    const Layout layout(request_.image, 2);
    const auto channel = [&](const Expr& c) {
      return typed(
          request_.image(replicated(x, layout.extent(0)), replicated(y, layout.extent(1)), c, n));
    };
    if (request_.channels == 1) return channel(0);
    // A channel without weight cannot make a pixel missing.
    const auto term = [&](const Expr& c) {
      return weight(c) * (has_floats_ ? or_zero(weight(c) != 0, channel(c)) : channel(c));
    };
    const auto difference = [&](const Expr& c) {
      return word_of(channel(c)) ^ word_of(channel(0));
    };
    Expr total = number(0);
    Expr differences = Halide::Internal::make_zero(difference(0).type());
    for (int c = 0; c < request_.channels; ++c) {
      // LLVM would order the sum one way at a row's ends, and another way between them.
      total = request_.on_gpu ? total + term(c) : Halide::strict_float(total + term(c));
      differences = differences | difference(c);
    }
    if (loops_over_channels) {
      const Halide::RDom c(0, channels(), "c");
      Halide::Func sums("sums");
      sums(x, y, n) = {total, differences};
      sums(x, y, n) = {sums(x, y, n)[0] + term(c), sums(x, y, n)[1] | difference(c)};
      total = has_floats_ ? sums(x, y, n)[0] : Halide::sum(term(c));
      differences = sums(x, y, n)[1];
    }
    const Expr is_mean = !request_.has_weights;
    return has_floats_
               ? Halide::select(is_mean && differences == 0, channel(0), divided(total, is_mean))
               : total;
  }

  static Expr departure(const Expr& before, const Expr& centre, const Expr& after) {
    return (before + after) - 2 * centre;
  }

  void define_output() {
    Expr score = blur_x(x, y, n);
    if (request_.channels == 1) {
      score *= weight(0);
    } else if (!has_floats_) {
      score = divided(score, !request_.has_weights);
    }
    score = (score - when(request_.has_base, request_.base(x, y, n))) * typed(request_.sign);
    output(x, y, n) = gated(request_.gate, has_floats_ ? or_nan(is_present(score), score) : score);
  }

  Request request_;
  Halide::Type type_;
  bool has_floats_;
};

void schedule_cpu(Score& p, const Knobs& knobs);
void schedule_gpu(Score& p, const Knobs& knobs);
void add_gate_pass(Halide::Pipeline pipeline);

}  // namespace foveal
