// The Fourier transform of a square of 256 or 512 complex float64 numbers, four lines at a time.
//
// A place along a line has three digits, d0 + low * (d1 + 8 * d2), and a step transforms one of
// them. Frequencies stay with their digits reversed, which a product of spectra does not mind.
#pragma once

#include <Halide.h>

#include <array>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

namespace foveal {

struct Complex {
  Halide::Expr real, imaginary;

  Complex operator+(const Complex& b) const { return each(Halide::Internal::Call::strict_add, b); }
  Complex operator-(const Complex& b) const { return each(Halide::Internal::Call::strict_sub, b); }
  Complex operator*(const Complex& b) const {
    return {real * b.real - imaginary * b.imaginary, real * b.imaginary + imaginary * b.real};
  }
  Complex conjugate() const { return {real, -imaginary}; }

 private:
  // Halide would regroup plain sums, and the butterflies would then share none.
  Complex each(Halide::Internal::Call::IntrinsicOp op, const Complex& b) const {
    using Halide::Internal::Call;
    return {Call::make(real.type(), op, {real, b.real}, Call::PureIntrinsic),
            Call::make(real.type(), op, {imaginary, b.imaginary}, Call::PureIntrinsic)};
  }
};

struct Fourier {
  static constexpr int kLanes = 4;

  // Of (lane, part, d0, d1, d2, strip, kind, pair), in the order that they are computed.
  using Steps = std::array<Halide::Func, 3>;
  using Source = std::function<Halide::Expr(const Halide::Expr& x, const Halide::Expr& y)>;

  // `part` is real or imaginary. A strip is four lines. `kind` and `pair` tell squares apart.
  Halide::Var lane{"lane"}, part{"part"}, strip{"strip"}, kind{"kind"}, pair{"pair"};
  Halide::Var x{"x"}, y{"y"}, row{"row"}, band{"band"};
  std::array<Halide::Var, 3> digits{Halide::Var("d0"), Halide::Var("d1"), Halide::Var("d2")};
  Halide::Func lines{"lines"}, turned{"turned"}, across{"across"}, columns{"columns"};
  Steps along_x, along_y;
  const int side, low;

  explicit Fourier(int side) : side(side), low(side / 64), roots_(2, side, "roots") {
    for (int i = 0; i < side; ++i) {
      const long double angle = -2 * std::acos(-1.0L) * i / side;
      roots_(0, i) = static_cast<double>(std::cos(angle));
      roots_(1, i) = static_cast<double>(std::sin(angle));
    }
  }

  int radix(int digit) const { return digit == 0 ? low : 8; }

 protected:
  // Leaves the spectrum in along_y's last step. `source` may use part, kind and pair.
  void transform(const Source& source) {
    lines(x, y, part, kind, pair) = source(x, y);
    turned(lane, x, part, strip, kind, pair) = lines(x, strip * kLanes + lane, part, kind, pair);
    along_x = steps("along_x", false, turned(lane, place(), part, strip, kind, pair));
    across(lane, row, part, band, strip, kind, pair) =
        at(along_x.back(), row, strip * kLanes + lane, band);
    columns(arguments()) =
        across(lane, place() % kLanes, part, place() / kLanes, strip, kind, pair);
    along_y = steps("along_y", false, columns(arguments()));
  }

  Halide::Expr place() const { return digits[0] + low * (digits[1] + 8 * digits[2]); }

  Halide::Expr at(const Halide::Func& step, const Halide::Expr& own_lane,
                  const Halide::Expr& own_place, const Halide::Expr& own_strip) const {
    return step(own_lane, part, own_place % low, own_place / low % 8, own_place / (8 * low),
                own_strip, kind, pair);
  }

  std::vector<Halide::Var> arguments() const {
    return {lane, part, digits[0], digits[1], digits[2], strip, kind, pair};
  }

  // `input` is in terms of the steps' own arguments. The inverse is not divided by the side.
  Steps steps(const std::string& name, bool inverse, Halide::Expr input) const {
    Steps all;
    for (int i = 0; i < 3; ++i) {
      all.at(i) = Halide::Func(name + "_" + std::to_string(i));
      all.at(i)(arguments()) = step(inverse ? i : 2 - i, inverse, input);
      input = all.at(i)(arguments());
    }
    return all;
  }

  // The two parts of `input`, which is in terms of `part`.
  Complex both_parts(const Halide::Expr& input) const {
    return {Halide::Internal::substitute(part.name(), 0, input),
            Halide::Internal::substitute(part.name(), 1, input)};
  }

 private:
  Halide::Expr step(int digit, bool inverse, const Halide::Expr& input) const {
    const Halide::Expr angle = digit == 2 ? digits[0] + low * digits[1] : 8 * digits[0];
    const auto turn = [&](const Complex& value, int k) {
      if (digit == 0 || k == 0) return value;
      const Halide::Expr index = Halide::unsafe_promise_clamped(k * angle, 0, side - 1);
      const Complex root{roots_(0, index), roots_(1, index)};
      return value * (inverse ? root.conjugate() : root);
    };
    std::vector<Complex> values;
    for (int k = 0; k < radix(digit); ++k) {
      const Complex value =
          both_parts(Halide::Internal::substitute(digits.at(digit).name(), k, input));
      values.push_back(inverse ? turn(value, k) : value);
    }
    values = butterflies(values, inverse);
    std::vector<Halide::Expr> results;
    for (int k = 0; k < radix(digit); ++k) {
      const Complex value = inverse ? values[k] : turn(values[k], k);
      results.insert(results.end(), {value.real, value.imaginary});
    }
    return Halide::mux(2 * digits.at(digit) + part, results);
  }

  // The transform of up to eight values.
  static std::vector<Complex> butterflies(const std::vector<Complex>& values, bool inverse) {
    const size_t half = values.size() / 2;
    if (half == 0) return values;
    std::vector<Complex> even, odd;
    for (size_t i = 0; i < values.size(); ++i) (i % 2 == 0 ? even : odd).push_back(values[i]);
    even = butterflies(even, inverse);
    odd = butterflies(odd, inverse);
    // a - ib, or for the inverse a + ib. `negative` changes the sign of b.
    const auto plus_turned = [&](const Complex& a, const Complex& b, bool negative) {
      const Complex swapped{b.imaginary, b.real}, sum = a + swapped, difference = a - swapped;
      return inverse == negative ? Complex{sum.real, difference.imaginary}
                                 : Complex{difference.real, sum.imaginary};
    };
    std::vector<Complex> results(values.size());
    for (size_t k = 0; k < half; ++k) {
      const size_t eighths = 4 * k / half;
      Complex term = odd[k];
      if (eighths % 2 == 1) {
        const Complex sum = plus_turned(term, term, false);
        term = {sum.real * Halide::Expr(M_SQRT1_2), sum.imaginary * Halide::Expr(M_SQRT1_2)};
      }
      results[k] = eighths >= 2 ? plus_turned(even[k], term, false) : even[k] + term;
      results[k + half] = eighths >= 2 ? plus_turned(even[k], term, true) : even[k] - term;
    }
    return results;
  }

  Halide::Buffer<double> roots_;
};

}  // namespace foveal
