// The watershed of one image or volume, by its definition: the sorted edges, one by one.
#pragma once

#include <tuple>

#include "tests/support/numbers.h"

namespace reference {

class Watershed {
 public:
  // An empty mask or no markers stand for none.
  Watershed(const Exact& image, const Exact& mask, const Exact& markers, int connectivity,
            double depth)
      : labels(image.shape),
        image_(image),
        mask_(mask),
        lowest_(image.values),
        marks_(markers.values),
        parents_(image.values.size()) {
    std::iota(parents_.begin(), parents_.end(), 0);
    const bool has_markers = !markers.values.empty();
    marks_.resize(parents_.size());
    for (const auto& [high, low, one, other] : sorted_edges(connectivity)) {
      const int a = find(one), b = find(other);
      const bool parts = has_markers ? marks_[a] != 0 && marks_[b] != 0
                                     : rise(high, std::max(lowest_[a], lowest_[b])) > depth;
      if (a == b || parts) continue;
      parents_[b] = a;
      lowest_[a] = std::min(lowest_[a], lowest_[b]);
      marks_[a] += marks_[b];
    }
    for (int pixel = 0; pixel < size_of(image.shape); ++pixel) {
      if (!is_inside(pixel)) continue;
      long double& number = marks_[find(pixel)];
      if (number == 0 && !has_markers) number = ++count;
      labels.values[pixel] = number;
    }
  }

  Exact labels;
  int count = 0;

 private:
  using Edge = std::tuple<long double, long double, int, int>;

  // Floats are subtracted in float64, and integers exactly.
  static long double rise(long double high, long double low) {
    const bool are_doubles = static_cast<double>(high) == high && static_cast<double>(low) == low;
    const bool are_whole = std::floor(high) == high && std::floor(low) == low;
    return are_doubles && !are_whole ? static_cast<double>(high) - static_cast<double>(low)
                                     : high - low;
  }

  bool is_inside(int pixel) const {
    return std::isfinite(image_.values[pixel]) &&
           (mask_.values.empty() || std::abs(mask_.values[pixel]) > 0);
  }

  int find(int pixel) {
    while (parents_[pixel] != pixel) pixel = parents_[pixel] = parents_[parents_[pixel]];
    return pixel;
  }

  std::vector<Edge> sorted_edges(int connectivity) const {
    const Shape shape = Shape(3 - image_.shape.size(), 1) + image_.shape;
    const int most_steps = connectivity == 26 ? 3 : 1 + static_cast<int>(connectivity > 6);
    std::vector<Edge> edges;
    for (int pixel = 0; pixel < size_of(shape); ++pixel) {
      for (int step = 14; step < 27 && is_inside(pixel); ++step) {
        const int dz = step / 9 - 1, dy = step / 3 % 3 - 1, dx = step % 3 - 1;
        const int64_t z = pixel / shape[2] / shape[1] + dz, y = pixel / shape[2] % shape[1] + dy,
                      x = pixel % shape[2] + dx;
        if (z >= shape[0] || y < 0 || y >= shape[1] || x < 0 || x >= shape[2]) continue;
        const auto other = static_cast<int>((z * shape[1] + y) * shape[2] + x);
        if (dz + std::abs(dy) + std::abs(dx) > most_steps || !is_inside(other)) continue;
        const auto [low, high] = std::minmax(image_.values[pixel], image_.values[other]);
        edges.emplace_back(high, low, pixel, other);
      }
    }
    std::sort(edges.begin(), edges.end());
    return edges;
  }

  Exact image_, mask_;
  std::vector<long double> lowest_, marks_;
  std::vector<int> parents_;
};

}  // namespace reference
