// The clean-ups of one image or volume in which equal values join.
#pragma once

#include <map>
#include <set>

#include "tests/ops/label/reference.h"

namespace reference {

template <typename Element>
void paint(Array<Element>& image, const Component& component, int value) {
  for (const int32_t pixel : component.pixels) image.values[pixel] = value;
}

template <typename Element>
Array<Element> remove_small(Array<Element> image, int connectivity, int64_t min_area) {
  for (const Component& component : label(image, {connectivity}).components) {
    if (component.area < min_area) paint(image, component, 0);
  }
  return image;
}

template <typename Element>
Array<Element> keep_largest(Array<Element> image, int connectivity, int64_t k) {
  std::vector<Component> components = label(image, {connectivity}).components;
  std::stable_sort(components.begin(), components.end(),
                   [](const Component& a, const Component& b) { return a.area > b.area; });
  std::map<Element, int64_t> seen;
  for (const Component& component : components) {
    if (++seen[image.values[component.first]] > k) paint(image, component, 0);
  }
  return image;
}

// `mask` holds 0 and 1.
template <typename Element>
Array<Element> fill_holes(Array<Element> mask, int connectivity, int64_t max_area, bool border) {
  Array<Element> background = mask;
  for (Element& value : background.values) value = 1 - value;
  for (const Component& hole :
       label(background, {connectivity, true, !border, 0, max_area}).components) {
    paint(mask, hole, 1);
  }
  return mask;
}

template <typename Element>
Array<Element> fill_holes_with_values(const Array<Element>& labels, int connectivity,
                                      int64_t max_area, bool border) {
  Array<Element> result = labels, background = labels;
  for (Element& value : background.values) value = value == 0 ? 1 : 0;
  const Shape shape = Shape(3 - labels.shape.size(), 1) + labels.shape;
  const int most_steps = connectivity == 26 ? 3 : 1 + static_cast<int>(connectivity > 6);
  for (const Component& hole :
       label(background, {connectivity, true, !border, 0, max_area}).components) {
    std::set<Element> touched;
    for (const int32_t pixel : hole.pixels) {
      for (int step = 0; step < 27; ++step) {
        const int dz = step / 9 - 1, dy = step / 3 % 3 - 1, dx = step % 3 - 1;
        const int64_t z = pixel / shape[2] / shape[1] + dz, y = pixel / shape[2] % shape[1] + dy,
                      x = pixel % shape[2] + dx;
        if (std::min({z, y, x}) < 0 || z >= shape[0] || y >= shape[1] || x >= shape[2]) continue;
        if (std::abs(dz) + std::abs(dy) + std::abs(dx) <= most_steps)
          touched.insert(labels.values[(z * shape[1] + y) * shape[2] + x]);
      }
    }
    touched.erase(0);
    for (const int32_t pixel : hole.pixels)
      result.values[pixel] = touched.size() == 1 ? *touched.begin() : 0;
  }
  return result;
}

}  // namespace reference
