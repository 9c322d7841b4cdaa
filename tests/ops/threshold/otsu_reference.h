// Otsu's threshold by its definition: every cut is tried.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <vector>

namespace reference {

// Of reals: the centre of one of 256 bins.
inline double otsu(std::vector<double> values) {
  values.erase(
      std::remove_if(values.begin(), values.end(), [](double v) { return !std::isfinite(v); }),
      values.end());
  if (values.empty()) return NAN;
  const long double low = *std::min_element(values.begin(), values.end());
  const long double span = *std::max_element(values.begin(), values.end()) - low;
  if (span == 0) return static_cast<double>(low);
  std::array<double, 256> counts{};
  for (const double value : values)
    ++counts.at(std::min(static_cast<int>((value - low) * 256 / span + 1e-9), 255));

  int best = 0;
  double most = 0;
  for (int cut = 0; cut < 255; ++cut) {
    std::array<double, 2> count{};
    std::array<double, 2> sum{};
    for (int bin = 0; bin < 256; ++bin) {
      count.at(bin > cut ? 1 : 0) += counts.at(bin);
      sum.at(bin > cut ? 1 : 0) += counts.at(bin) * bin;
    }
    const double variance =
        count[0] * count[1] * std::pow(sum[0] / count[0] - sum[1] / count[1], 2);
    if (variance > most) most = variance, best = cut;
  }
  return static_cast<double>(low + (best + 0.5) * span / 256);
}

// Of integers: the last value of the lower class, with scikit-image's float32 counts.
inline double otsu_of_integers(const std::vector<double>& values) {
  std::map<double, double> counts;
  for (const double value : values) ++counts[value];
  double best = counts.begin()->first;
  const double origin = std::abs(best) < 0x1p32 ? 0 : best;  // Or the means would lose the spread.
  long double total = 0;
  for (const double value : values) total += value - origin;

  double most = 0;
  double below = 0;
  long double sum = 0;
  for (const auto& [value, count] : counts) {
    below += count;
    sum += static_cast<long double>(value - origin) * count;
    const double above = static_cast<double>(values.size()) - below;
    const double gap = static_cast<double>(sum) / below - static_cast<double>(total - sum) / above;
    const double variance = static_cast<float>(below * above) * (gap * gap);
    if (above > 0 && variance > most) most = variance, best = value;
  }
  return best;
}

}  // namespace reference
