// Labelling by flood fill.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "tests/support/array.h"

namespace reference {

struct LabelRules {
  int connectivity = 8;
  bool compact = true, clear_border = false;
  int64_t min_area = 0, max_area = INT64_MAX;
};

struct Component {
  int32_t area = 0, first = 0;
  std::array<int32_t, 4> bbox{};
  std::array<double, 2> centroid{};
};

struct Labelling {
  Array<int32_t> labels;
  std::vector<Component> components;
};

using Pixel = std::array<int32_t, 2>;

// Clears the component from `unseen` and returns its pixels.
inline std::vector<Pixel> flood(Array<uint8_t>& unseen, Pixel start, int connectivity) {
  std::vector<Pixel> pixels{start};
  unseen(start[0], start[1]) = 0;
  for (size_t next = 0; next < pixels.size(); ++next) {
    for (int step = 0; step < 9; ++step) {
      const int32_t y = pixels[next][0] + step / 3 - 1;
      const int32_t x = pixels[next][1] + step % 3 - 1;
      const bool inside = y >= 0 && y < unseen.shape[0] && x >= 0 && x < unseen.shape[1];
      if (!inside || (connectivity == 4 && step % 2 == 0) || unseen(y, x) == 0) continue;
      unseen(y, x) = 0;
      pixels.push_back({y, x});
    }
  }
  return pixels;
}

inline Component describe(const std::vector<Pixel>& pixels, int32_t width) {
  const auto [top, left] = pixels.front();
  Component component{static_cast<int32_t>(pixels.size()), top * width + left, {top, left, 0, 0}};
  for (const Pixel& pixel : pixels) {
    for (int axis = 0; axis < 2; ++axis) {
      component.bbox[axis] = std::min(component.bbox[axis], pixel[axis]);
      component.bbox[2 + axis] = std::max(component.bbox[2 + axis], pixel[axis] + 1);
      component.centroid[axis] += pixel[axis];
    }
  }
  for (double& sum : component.centroid) sum /= component.area;
  return component;
}

// `mask` is (y, x).
inline Labelling label(Array<uint8_t> mask, const LabelRules& rules) {
  const auto height = static_cast<int32_t>(mask.shape[0]);
  const auto width = static_cast<int32_t>(mask.shape[1]);
  Labelling result{Array<int32_t>(mask.shape), {}};
  for (int32_t flat = 0; flat < height * width; ++flat) {
    if (mask.values[flat] == 0) continue;
    const std::vector<Pixel> pixels = flood(mask, {flat / width, flat % width}, rules.connectivity);
    const Component found = describe(pixels, width);
    const auto [top, left, bottom, right] = found.bbox;
    const bool on_border = top == 0 || left == 0 || bottom == height || right == width;
    if (found.area < rules.min_area || found.area > rules.max_area) continue;
    if (rules.clear_border && on_border) continue;
    result.components.push_back(found);
    const auto number = static_cast<int32_t>(result.components.size());
    for (const auto& [y, x] : pixels) result.labels(y, x) = rules.compact ? number : flat + 1;
  }
  return result;
}

// The columns of a table of `rows` rows.
struct Table {
  Array<int32_t> area, bbox, first;
  Array<double> centroid;

  Table(const std::vector<Component>& components, int64_t rows)
      : area(Shape{rows}), bbox(Shape{rows, 4}), first(Shape{rows}), centroid(Shape{rows, 2}) {
    for (int64_t row = 0; row < rows && row < static_cast<int64_t>(components.size()); ++row) {
      area(row) = components[row].area;
      first(row) = components[row].first;
      std::copy_n(components[row].bbox.begin(), 4, &bbox(row, 0));
      std::copy_n(components[row].centroid.begin(), 2, &centroid(row, 0));
    }
  }
};

}  // namespace reference
