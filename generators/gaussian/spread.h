// One pass of a blur that leaves out missing pixels, along one axis. It carries each pixel's
// average of those that exist, and their weight. It also shrinks and enlarges.
#pragma once

#include <Halide.h>

#include <vector>

#include "generators/common/knobs.h"
#include "generators/common/layout.h"
#include "generators/common/missing.h"
#include "generators/gaussian/constants.h"
#include "generators/gaussian/gate.h"

namespace foveal {

struct Spread {
  struct Request {
    Halide::ImageParam values, weights;
    Halide::Expr has_weights;  // Otherwise each value that exists weighs 1.
    bool along_x;
    std::vector<Halide::Expr> taps;  // By distance, in pixels of the finer side.
    // Output i takes `count` inputs from (i * step + shift) / spacing on. Input j lies at the
    // distance j * spacing - i * step - origin from it.
    Halide::Expr count, step, shift, spacing, origin;
    Halide::Expr gate;
  };

  Halide::Var x{"x"}, y{"y"}, n{"n"}, tap{"tap"};
  Halide::Func taps{"taps"}, source{"source"}, sums{"sums"}, output{"spread"};
  Halide::RDom term;
  bool along_x, resamples;

  // The output is {average, weight}.
  static Spread with_weights(const Request& request) {
    Spread pass(request);
    pass.output(pass.x, pass.y, pass.n) = {gated(request.gate, pass.average_), pass.weight_};
    return pass;
  }

  struct Ending {
    Halide::ImageParam image, base, known;
    Halide::Expr has_base, has_known;  // Pixels that exist in `known` keep that value.
    Halide::Expr sign;
    Halide::Expr least_weight;  // That bridges a pixel which `image` lacks.
  };

  // The output is sign * (average - base).
  static Spread to_result(const Request& request, const Ending& ending) {
    Spread pass(request);
    const std::vector<Halide::Expr> at{pass.x, pass.y, pass.n};
    const Halide::Expr value = (pass.average_ - when(ending.has_base, ending.base(at))) *
                               Halide::cast(pass.average_.type(), ending.sign);
    const Halide::Expr counts = is_present(ending.image(at)) || pass.weight_ >= ending.least_weight;
    const Halide::Expr known = when(ending.has_known, ending.known(at));
    pass.output(pass.x, pass.y, pass.n) =
        gated(request.gate, either(ending.has_known && is_present(known), known,
                                   or_nan(counts && is_present(value), value)));
    return pass;
  }

 private:
  using Expr = Halide::Expr;

  explicit Spread(const Request& request)
      : term(0, request.count, "term"),
        along_x(request.along_x),
        resamples(!Halide::Internal::is_const_one(request.step)) {
    const Halide::Type type = request.values.type();
    const auto number = [&](double value) { return Halide::Internal::make_const(type, value); };
    std::vector<Expr> typed;
    typed.reserve(request.taps.size());
    for (const Expr& one : request.taps) typed.push_back(Halide::cast(type, one));
    taps(tap) = Halide::mux(tap, typed);

    const std::vector<Expr> at{replicated(x, request.values.width()),
                               replicated(y, request.values.height()), n};
    const Expr value = request.values(at);
    const Expr own = Halide::select(request.has_weights, request.weights(at), number(1));
    const Expr largest = number(type.bits() == 32 ? 0x1.fffffep127 : 0x1.fffffffffffffp1023);
    const Expr exists = is_present(value);
    source(x, y, n) = {or_zero(exists, value), or_zero(exists, own), either(exists, value, largest),
                       either(exists, value, -largest)};

    const Expr place = (along_x ? x : y) * request.step;
    const Expr index = (place + request.shift) / request.spacing + term;
    const Expr distance = Halide::abs(index * request.spacing - place - request.origin);
    const Halide::Tuple taken = along_x ? source(index, y, n) : source(x, index, n);
    // Strict, or a weight just over 1 could first meet the largest float, and then a tap of 0.
    const Expr share = Halide::strict_float(
        taps(Halide::clamp(Halide::cast<int>(distance), 0, kLongestSpread)) * taken[1]);
    // {the weighted sum, the weight, the least value, the greatest}
    sums(x, y, n) = {number(0), number(0), largest, -largest};
    const Halide::Tuple sum = sums(x, y, n);
    sums(x, y, n) = {sum[0] + share * taken[0], sum[1] + share, Halide::min(sum[2], taken[2]),
                     Halide::max(sum[3], taken[3])};

    // Held between the extremes, the average of equal values is exact.
    const Expr least = number(type.bits() == 32 ? 1e-30 : 1e-300);
    weight_ = sum[1];
    average_ = or_nan(weight_ >= least,
                      Halide::clamp(sum[0] / Halide::max(weight_, least), sum[2], sum[3]));
  }

  Expr average_, weight_;
};

// Whether any pixel is missing, among those at the centres of boxes that tile each image.
struct Gaps {
  Halide::Func output{"gaps"};
  Halide::RDom box;

  // `images` is (x, y, z, n). A box reaches `radius` to either side.
  Gaps(const Halide::ImageParam& images, const std::vector<Halide::Expr>& radius) {
    Halide::Region boxes;
    for (int axis = 0; axis < 3; ++axis)
      boxes.emplace_back(0, (images.dim(axis).extent() - 1) / (2 * radius[axis] + 1) + 1);
    boxes.emplace_back(0, images.dim(3).extent());
    box = Halide::RDom(boxes, "box");
    const auto centre = [&](int axis) {
      return Halide::clamp(box[axis] * (2 * radius[axis] + 1) + radius[axis], 0,
                           images.dim(axis).extent() - 1);
    };
    box.where(!is_present(images(centre(0), centre(1), centre(2), box[3])));
    output() = 0;
    output() = 1 | (box[0] & 1);  // Only a value that names the domain brings its loops.
  }
};

void schedule_cpu(Spread& p, const Knobs& knobs);
void schedule_gpu(Spread& p, const Knobs& knobs);
void schedule_cpu(Gaps& p, const Knobs& knobs);
void schedule_gpu(Gaps& p, const Knobs& knobs);

}  // namespace foveal
