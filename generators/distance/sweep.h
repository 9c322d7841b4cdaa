// The first axis of a distance: how far the nearest seed lies along it.
#pragma once

#include <Halide.h>

#include "generators/common/knobs.h"
#include "generators/common/layout.h"
#include "generators/distance/constants.h"

namespace foveal {

// Buffers are (inner, place, outer), and a line runs along `place`. Its seeds are packed into the
// bits of bands, so that only the bands need a scan.
struct Sweep {
  static constexpr int kBand = 32;

  Halide::Var inner{"inner"}, place{"place"}, band{"band"}, outer{"outer"};
  Halide::Func packing{"packing"}, seeds{"seeds"}, passed{"passed"}, output{"sweep"};
  Halide::RDom bit{0, kBand, "bit"}, step;

  // Seeds are the zeros, or with `inverts` the rest. The result is the weight times the squared
  // distance, or with `gives_places` the seed's place, and a negative one if there is none.
  Sweep(const Halide::ImageParam& mask, const Halide::Expr& inverts, const Halide::Expr& weight,
        bool gives_places) {
    using Halide::cast;
    using Halide::Expr;
    constexpr int kFar = 1 << 30;  // No side is longer.
    const Expr length = mask.height();
    const Expr bands = (length + kBand - 1) / kBand;

    const Expr row = band * kBand + bit;
    const Expr is_seed = (mask(inner, Halide::min(row, length - 1), outer) != 0) == inverts;
    packing(inner, band, outer) = Expr(0U);
    packing(inner, band, outer) += cast<uint32_t>(is_seed && row < length) << cast<uint32_t>(bit);
    seeds(inner, band, outer) = packing(inner, band, outer);

    // The last seed before a band, and the first after its mirror image.
    step = Halide::RDom(1, bands - 1, "step");
    const Expr early = seeds(inner, step - 1, outer);
    const Expr late = seeds(inner, bands - step, outer);
    passed(inner, band, outer) = {-kFar, Halide::Int(32).max()};
    passed(inner, step, outer) = {
        select(early != 0, step * kBand - 1 - leading(early), passed(inner, step - 1, outer)[0]),
        select(late != 0, (bands - step) * kBand + trailing(late),
               passed(inner, step - 1, outer)[1])};

    const Expr own = place / kBand;
    const Expr offset = cast<uint32_t>(place % kBand);
    const Expr earlier = seeds(inner, own, outer) << (kBand - 1 - offset);
    const Expr later = seeds(inner, own, outer) >> offset;
    const Expr back = select(earlier != 0, leading(earlier), place - passed(inner, own, outer)[0]);
    const Expr ahead =
        select(later != 0, trailing(later), passed(inner, bands - 1 - own, outer)[1] - place);
    const Expr steps = Halide::min(back, ahead);
    const Expr held = cast(weight.type(), Halide::min(steps, length));
    const Expr none =
        Halide::Internal::make_const(weight.type(), unreachable_cost(weight.type().bits()));
    output(inner, place, outer) = gives_places ? select(back <= ahead, place - back, place + ahead)
                                               : select(steps < kFar, weight * held * held, none);
  }

 private:
  static Halide::Expr leading(const Halide::Expr& bits) {
    return Halide::cast<int>(Halide::count_leading_zeros(bits));
  }
  static Halide::Expr trailing(const Halide::Expr& bits) {
    return Halide::cast<int>(Halide::count_trailing_zeros(bits));
  }
};

void schedule_cpu(Sweep& p, const Knobs& knobs);
void schedule_gpu(Sweep& p, const Knobs& knobs);

}  // namespace foveal
