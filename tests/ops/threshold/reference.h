// The thresholds by their definitions, from every pixel.
#pragma once

#include "tests/ops/quantile/reference.h"
#include "tests/ops/threshold/otsu_reference.h"
#include "tests/support/backend.h"

namespace reference {

struct Threshold {
  long double value, tolerance = 0;

  struct Request {
    int32_t method;
    foveal_dtype real;
    bool has_integers;
    double snr = 4;
    int64_t step = 8;
  };

  // `volume` is (z, y, x).
  Threshold(Array<double> volume, const Request& how) {
    for (double& pixel : volume.values) pixel = std::isfinite(pixel) ? pixel : NAN;
    const auto [low, high] = finite_range(volume);
    const double ulp = (how.real == kFloat64 ? 0x1p-52 : 0x1p-23) * std::max(-low, high);
    value = rounded_to(how.real,
                       how.has_integers ? otsu_of_integers(volume.values) : otsu(volume.values));
    // A bin's centre is a product and a sum in double, which only a float64 result shows.
    if (!how.has_integers && how.real == kFloat64) tolerance = 2 * ulp;
    if (how.method == FOVEAL_THRESHOLD_OTSU) return;

    const double noise = share(differences(volume, how), 0.25) / 0.4506;
    tolerance = 32 * ulp;  // The quantiles are rounded to the result's type.
    if (how.method == FOVEAL_THRESHOLD_NOISE) {
      value = share(volume.values, 0.5) + how.snr * (std::isnan(noise) ? 0 : noise);
      return;
    }
    if (separability(volume.values, value) > 0.76) return;
    for (double& pixel : volume.values) pixel = pixel <= value ? pixel : NAN;
    const double median = share(volume.values, 0.5);
    const double depth = median - share(volume.values, 0.02);
    const double deviations = 6 * std::clamp(1.4 * (noise / depth), 1.0, 2.0);
    if (noise > 0 && !std::isnan(median))
      value = std::max<long double>(value, median + deviations * noise);
  }

 private:
  static double share(const std::vector<double>& values, double q) {
    return static_cast<double>(quantile(values, q, FOVEAL_METHOD_LINEAR, FOVEAL_NAN_OMIT));
  }

  // The share of the variance that lies between the two classes.
  static long double separability(const std::vector<double>& values, long double cut) {
    std::array<long double, 2> count{}, sum{};
    long double squares = 0;
    for (const double value : values) {
      if (std::isnan(value)) continue;
      ++count.at(value > cut ? 1 : 0);
      sum.at(value > cut ? 1 : 0) += value - cut;
      squares += (value - cut) * (value - cut);
    }
    const long double mean = std::pow(sum[0] + sum[1], 2) / (count[0] + count[1]);
    return (sum[0] * sum[0] / count[0] + sum[1] * sum[1] / count[1] - mean) / (squares - mean);
  }

  static std::vector<double> differences(const Array<double>& volume, const Request& how) {
    size_t axis = 2;
    for (const size_t other : {1, 0}) {
      if (volume.shape[axis] <= how.step && volume.shape[other] > volume.shape[axis]) axis = other;
    }
    const int64_t side = volume.shape[axis];
    const int64_t step = side > how.step ? how.step : (side + 1) / 2;
    const std::vector<double> rows = volume.permuted(moving(3, axis, 2)).values;
    std::vector<double> all{NAN};
    for (size_t i = 0; i < rows.size(); ++i) {
      if (static_cast<int64_t>(i) % side + step < side)
        all.push_back(std::abs(rows[i + step] - rows[i]));
    }
    return all;
  }
};

}  // namespace reference
