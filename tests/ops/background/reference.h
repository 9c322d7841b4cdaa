// The background by its definition in docs/operations.md, with medians by sorting.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "tests/support/backend.h"

namespace reference {

class Background {
 public:
  // `volume` is (z, y, x).
  Background(const Array<double>& volume, const std::array<int64_t, 3>& size) {
    for (int axis = 0; axis < 3; ++axis) {
      const int64_t side = volume.shape[axis];
      pitch_[axis] = side / std::max<int64_t>(std::llround(1.0 * side / size.at(axis)), 1);
      cells_[axis] = side / pitch_[axis];
      first_[axis] = (side - cells_[axis] * pitch_[axis]) / 2;
    }
    const Exact own = made(cells_, [&](const Place& cell) {
      return median(made(pitch_, [&](const Place& p) {
        const auto at = [&](int axis) {
          return first_[axis] + cell[axis] * pitch_[axis] + p[axis];
        };
        return volume(at(0), at(1), at(2));
      }));
    });
    Exact smooth = made(cells_, [&](const Place& cell) { return median(around(own, cell)); });
    const long double overall = median(smooth);
    for (long double& value : smooth.values) value = std::isnan(value) ? overall : value;
    result =
        made(volume.shape, [&](const Place& pixel) { return between(smooth, pixel); }).as<double>();
  }

  Array<double> result;

 private:
  using Place = std::array<int64_t, 3>;

  template <typename Value>
  static Exact made(const Shape& shape, Value value) {
    Exact all(shape);
    for (int64_t i = 0; i < size_of(shape); ++i)
      all.values[i] = value(Place{i / shape[2] / shape[1], i / shape[2] % shape[1], i % shape[2]});
    return all;
  }

  static long double median(const Exact& all) {
    std::vector<long double> kept;
    std::copy_if(all.values.begin(), all.values.end(), std::back_inserter(kept),
                 [](long double value) { return std::isfinite(value); });
    std::sort(kept.begin(), kept.end());
    return kept.empty() ? NAN : (kept[(kept.size() - 1) / 2] + kept[kept.size() / 2]) / 2;
  }

  Exact around(const Exact& grid, const Place& cell) const {
    return made({3, 3, 3}, [&](const Place& way) -> long double {
      const auto at = [&](int steps) -> long double {
        Place other;
        for (int axis = 0; axis < 3; ++axis) {
          other[axis] = cell[axis] + steps * (way[axis] - 1);
          if (other[axis] < 0 || other[axis] >= cells_[axis]) return NAN;
        }
        return grid(other[0], other[1], other[2]);
      };
      const auto side = [&](int s) {
        return std::isnan(at(s)) ? 3 * at(-s) - 2 * at(-2 * s) : at(s);
      };
      return std::isnan(side(-1)) && !std::isnan(at(0)) ? NAN : side(1);
    });
  }

  long double between(const Exact& grid, const Place& pixel) const {
    long double sum = 0;
    for (int corner = 0; corner < 8; ++corner) {
      long double weight = 1;
      Place cell;
      for (int axis = 0; axis < 3; ++axis) {
        const long double at = (pixel[axis] - first_[axis] + 0.5L) / pitch_[axis] - 0.5L;
        const int64_t lower =
            std::clamp<int64_t>(std::floor(at), 0, std::max<int64_t>(cells_[axis] - 2, 0));
        const long double share = cells_[axis] > 1 ? at - lower : 0;
        const bool is_upper = (corner >> axis & 1) != 0;
        cell[axis] = std::min(lower + (is_upper ? 1 : 0), cells_[axis] - 1);
        weight *= is_upper ? share : 1 - share;
      }
      sum += weight * grid(cell[0], cell[1], cell[2]);
    }
    return sum;
  }

  Shape cells_ = Shape(3), pitch_ = Shape(3), first_ = Shape(3);
};

// Each extrapolation multiplies the rounding.
inline double background_tolerance(const Array<double>& image, foveal_dtype real) {
  const auto [low, high] = finite_range(image);
  return (real == kFloat64 ? 1e-14 : 5e-6) * std::max(-low, high);
}

}  // namespace reference
