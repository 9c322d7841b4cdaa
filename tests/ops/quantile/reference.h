// Quantiles by sorting.
#pragma once

#include <foveal/foveal.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <vector>

#include "tests/support/numbers.h"

namespace reference {

#ifdef __x86_64__
using Quad = __float128;
#else
using Quad = long double;
#endif

inline double between(double low, double high, double share) {
  if (low == high && std::signbit(low) == std::signbit(high)) return low;
  if (std::isinf(low) || std::isinf(high)) return low + high;
  const double parts = std::isinf(high - low) ? 4 : 1;
  // Volatile keeps the product from being fused with the sum.
  const volatile double step = (high / parts - low / parts) * (share < 0.5 ? share : 1 - share);
  return parts * (share < 0.5 ? low / parts + step : high / parts - step);
}

// Only the step from the nearer one is rounded before the result is. It is a sum of two products
// where a double cannot hold the distance.
inline double between_integers(long double low, long double high, double share) {
  const long double rest = high - low < 0x1p53 ? 0 : std::fmod(high - low, 2048);
  const double nearer = std::min(share, 1 - share);
  const volatile double first = static_cast<double>(high - low - rest) * nearer;
  const volatile double second = static_cast<double>(rest) * nearer;
  const Quad step = static_cast<Quad>(first) + second;
  return static_cast<double>(share < 0.5 ? static_cast<Quad>(low) + step
                                         : static_cast<Quad>(high) - step);
}

// Empty if the row has no quantile.
template <typename Number>
std::vector<Number> sorted(const std::vector<Number>& row, int nan_policy,
                           Number largest = std::numeric_limits<Number>::max()) {
  std::vector<Number> sorted;
  for (const Number value : row) {
    if (nan_policy == FOVEAL_NAN_SANITIZE) {
      sorted.push_back(std::isnan(value) ? 0 : std::clamp(value, -largest, largest));
    } else if (!std::isnan(value)) {
      sorted.push_back(value);
    } else if (nan_policy == FOVEAL_NAN_PROPAGATE) {
      return {};
    }
  }
  std::sort(sorted.begin(), sorted.end(), [](Number a, Number b) {
    return a < b || (a == b && std::signbit(a) && !std::signbit(b));
  });
  return sorted;
}

template <typename Number>
Number quantile_of_sorted(const std::vector<Number>& sorted, double q, int method,
                          bool are_integers = false) {
  if (sorted.empty()) return NAN;
  const volatile double position = q * static_cast<double>(sorted.size() - 1);
  const Number low = sorted[static_cast<size_t>(std::floor(position))];
  const Number high = sorted[static_cast<size_t>(std::ceil(position))];
  if (method == FOVEAL_METHOD_LOWER) return low;
  if (method == FOVEAL_METHOD_HIGHER) return high;
  if (method == FOVEAL_METHOD_NEAREST) return sorted[static_cast<size_t>(std::nearbyint(position))];
  const double share = method == FOVEAL_METHOD_MIDPOINT ? 0.5 : position - std::floor(position);
  return static_cast<Number>(
      are_integers ? between_integers(low, high, share)
                   : between(static_cast<double>(low), static_cast<double>(high), share));
}

// Of floats or doubles.
template <typename Real>
Real quantile(const std::vector<Real>& row, double q, int method, int nan_policy) {
  return quantile_of_sorted(sorted(row, nan_policy), q, method);
}

inline foveal_dtype quantile_type(foveal_dtype input, int method) {
  const bool interpolates = method == FOVEAL_METHOD_LINEAR || method == FOVEAL_METHOD_MIDPOINT;
  return !is_float(input) && input.bits >= 32 && !interpolates ? input : real_type(input);
}

// `rows` is (row, element), of any type, and the result (q, row).
inline Exact quantiles(const Exact& rows, foveal_dtype dtype, const std::vector<double>& q,
                       const foveal_quantile_options& options) {
  const bool is_single = real_type(dtype) == kFloat32;
  Exact result({static_cast<int64_t>(q.size()), rows.shape[0]});
  for (int64_t row = 0; row < rows.shape[0]; ++row) {
    const auto values =
        sorted<long double>(rows.at(row).values, options.nan_policy, is_single ? FLT_MAX : DBL_MAX);
    for (size_t i = 0; i < q.size(); ++i) {
      const long double value = quantile_of_sorted(values, q[i], options.method, !is_float(dtype));
      result(i, row) = is_single ? static_cast<float>(value) : value;
    }
  }
  return result;
}

}  // namespace reference
