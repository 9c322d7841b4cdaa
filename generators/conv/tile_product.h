// A large filter as a product of spectra, on square tiles of the image. Two tiles are the real and
// imaginary parts of one square. Kind 0 is the values, and kind 1 their magnitudes.
#pragma once

#include <Halide.h>

#include "generators/common/knobs.h"
#include "generators/conv/activation.h"
#include "generators/conv/columns.h"
#include "generators/conv/fourier.h"

namespace foveal {

struct Spectrum : Fourier {
  Halide::Func output{"spectrum"};  // Of (lane, part, y, strip, kind), ready to multiply by.

  Spectrum(const Halide::ImageParam& weights, int side) : Fourier(side) {
    using Halide::Expr;
    transform([&](const Expr& at_x, const Expr& at_y) {
      const Expr weight =
          weights(Halide::min(at_x, weights.width() - 1), Halide::min(at_y, weights.height() - 1));
      const Expr inside = part == 0 && at_x < weights.width() && at_y < weights.height();
      return select(inside, select(kind == 0, weight, abs(weight)), real(0));
    });
    const Expr value =
        Halide::Internal::substitute(pair.name(), 0, at(along_y.back(), lane, y, strip));
    output(lane, part, y, strip, kind) =
        value * Halide::cast<double>(1 - 2 * part) * real(1.0 / side / side);
  }
};

struct TileProduct : Fourier {
  // Tile t starts at (t % across, t / across % down) times the steps, in image t / across / down.
  struct Grid {
    Halide::Expr first, across, down, step_x, step_y, padding_x, padding_y, padding_mode;
  };

  struct Filter {
    Halide::ImageParam spectrum;
    Halide::Expr norm, least;  // The weights' Euclidean one, and their least magnitude above 0.
    Halide::Expr bias, activation;
    Halide::Expr is_whole;  // The weights and the pixels are all integers.
  };

  static constexpr int kTallies = 8;

  Halide::Var inner{"inner"};
  Halide::Func pixels{"pixels"}, tallies{"tallies"}, tally{"tally"}, limits{"limits"};
  Halide::Func product{"product"}, downward{"downward"}, back{"back"}, sums{"sums"};
  Halide::Func output{"filtered"};  // Of (x, y, part, pair), with NaN where it may be too far off.
  Steps back_y, back_x;
  Halide::RDom each;
  Halide::Expr pads_with_zeros;
  const int kinds;

  // `input` is as Columns takes it, with one channel.
  TileProduct(const Halide::ImageParam& input, const Grid& grid, const Filter& filter, int side)
      : Fourier(side), kinds(input.type().bits() == 64 ? 2 : 1) {
    using Halide::Expr;
    const Window::Axis unit{1, 1, 1, 0, 1};
    Columns::Reach reach;
    reach.vectors_along_x = true;
    const Columns image(input, {{unit, unit, unit}, grid.padding_mode}, reach);
    pads_with_zeros = image.pads_with_zeros();
    const Expr tile = grid.first + 2 * pair + part;
    const Expr n = Halide::clamp(tile / grid.across / grid.down, 0, input.dim(5).extent() - 1);
    pixels(x, y, part, pair) =
        image.padded(tile % grid.across * grid.step_x - grid.padding_x + x,
                     tile / grid.across % grid.down * grid.step_y - grid.padding_y + y, 0, 0, 0, n);
    define_limits(filter, input.type());

    transform([&](const Expr& at_x, const Expr& at_y) {
      const Expr value = Halide::cast<double>(pixels(at_x, at_y, part, pair));
      return kinds == 1 ? value : select(kind == 0, value, abs(value));
    });
    const Complex multiplied = both_parts(along_y.back()(arguments())) *
                               both_parts(filter.spectrum(lane, part, place(), strip, kind));
    product(arguments()) = select(part == 0, multiplied.real, multiplied.imaginary);
    back_y = steps("back_y", true, product(arguments()));
    downward = back_y.back();
    back(row, lane, part, x, band, kind, pair) = at(downward, lane, band * kLanes + row, x);
    back_x = steps("back_x", true,
                   back(lane, place() % kLanes, part, place() / kLanes, strip, kind, pair));
    sums(inner, row, x, part, band, kind, pair) = at(back_x.back(), row, x * kLanes + inner, band);
    define_output(filter, input.type());
  }

 private:
  static Halide::Expr magnitude_bits(const Halide::Expr& value) {
    const Halide::Type bits = Halide::Int(value.type().bits());
    return Halide::reinterpret(bits, value) & bits.max();
  }

  // For each pair: the most that a sum is off, which is infinite if a pixel is not finite, and the
  // least magnitude that a term other than zero has.
  void define_limits(const Filter& filter, const Halide::Type& type) {
    using Halide::Expr;
    const Halide::Type bits = Halide::Int(type.bits());
    each = Halide::RDom({{0, side / kTallies}, {0, side}, {0, 2}}, "each");
    const Expr own = magnitude_bits(pixels(each.x * kTallies + lane, each.y, each.z, pair));
    const Expr size = Halide::cast<double>(Halide::reinterpret(type, own));
    // The sum of squares, the least less one without a zero's, and the greatest.
    const Halide::Tuple none{real(0), bits.max(), Halide::cast(bits, 0)};
    const auto joined = [](const Halide::Tuple& a, const Halide::Tuple& b) {
      return Halide::Tuple(a[0] + b[0], min(a[1], b[1]), max(a[2], b[2]));
    };
    tallies(lane, pair) = none;
    tallies(lane, pair) = joined(tallies(lane, pair), {size * size, (own - 1) & bits.max(), own});
    const Halide::RDom lanes(0, kTallies, "lanes");
    tally(pair) = none;
    tally(pair) = joined(tally(pair), tallies(lanes, pair));

    const Expr squares = tally(pair)[0], least = tally(pair)[1], greatest = tally(pair)[2];
    // A transform's error is a few times 2^-53 of the two norms. The addend covers any underflow.
    const Expr error = real(0x1p-48) * filter.norm * sqrt(squares + real(0x1p-900));
    const Expr too_large = type.bits() == 64 ? magnitude_bits(real(0x1p500)) : infinity_bits(bits);
    const Expr least_pixel = Halide::reinterpret(type, min(least, too_large - 2) + 1);
    limits(pair) = {select(greatest == 0, real(0), error), greatest < too_large,
                    Halide::cast<double>(least_pixel) * filter.least};
  }

  // A sum must be right to a share of its terms' total magnitude. In float32 the sum's own
  // magnitude serves as a bound on that, since it is seldom too small.
  void define_output(const Filter& filter, const Halide::Type& type) {
    using Halide::Expr;
    const auto sum = [&](int own_kind) -> Expr {
      return sums(x % kLanes, y % kLanes, x / kLanes, part, y / kLanes, own_kind, pair);
    };
    const Expr error = limits(pair)[0], is_finite = limits(pair)[1], least_term = limits(pair)[2];
    const Expr size = abs(sum(kinds - 1));
    const Expr enough = error * real(kinds == 1 ? 0x1p18 : 0x1p44);
    const Expr rounds = filter.is_whole && error < real(0.25);
    // Either no term is there, or one is large enough that zero is near enough.
    const Expr may_be_zero = size <= error && (kinds == 1 ? enough : 4 * error) < least_term;
    const Expr is_sure = is_finite && (rounds || may_be_zero || size >= enough);
    const Expr value = select(rounds, round(sum(0)), may_be_zero, real(0), sum(0));
    const Halide::Type bits = Halide::Int(type.bits());
    const Expr result = activated(Halide::cast(type, value + filter.bias), filter.activation);
    output(x, y, part, pair) =
        Halide::reinterpret(type, select(is_sure, Halide::reinterpret(bits, result), -1));
  }
};

void schedule_cpu(Spectrum& p, const Knobs& knobs);
void schedule_cpu(TileProduct& p, const Knobs& knobs);

}  // namespace foveal
