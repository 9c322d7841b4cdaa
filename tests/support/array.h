// Dense arrays in host memory, and seeded contents for them.
#pragma once

#include <cstdint>
#include <functional>
#include <numeric>
#include <random>
#include <type_traits>
#include <vector>

using Shape = std::vector<int64_t>;

inline int64_t size_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

template <typename Element>
std::vector<Element> operator+(std::vector<Element> head, const std::vector<Element>& tail) {
  head.insert(head.end(), tail.begin(), tail.end());
  return head;
}

// The permutation of `rank` axes that moves axis `from` to `to`.
inline std::vector<size_t> moving(size_t rank, size_t from, size_t to) {
  std::vector<size_t> order;
  for (size_t axis = 0; axis < rank; ++axis) {
    if (axis != from) order.push_back(axis);
  }
  order.insert(order.begin() + static_cast<int>(to), from);
  return order;
}

inline std::vector<size_t> inverse_of(const std::vector<size_t>& order) {
  std::vector<size_t> inverse(order.size());
  for (size_t axis = 0; axis < order.size(); ++axis) inverse[order[axis]] = axis;
  return inverse;
}

template <typename Element>
struct Array {
  Shape shape;
  std::vector<Element> values;

  Array() = default;
  explicit Array(Shape extents) : shape(std::move(extents)), values(size_of(shape)) {}
  Array(Shape extents, std::vector<Element> contents)
      : shape(std::move(extents)), values(std::move(contents)) {}

  template <typename... Indices>
  Element& operator()(Indices... indices) {
    return values.at(offset({static_cast<int64_t>(indices)...}));
  }
  template <typename... Indices>
  const Element& operator()(Indices... indices) const {
    return values.at(offset({static_cast<int64_t>(indices)...}));
  }

  // Entry `index` of the first axis.
  Array at(int64_t index) const {
    const Shape rest(shape.begin() + 1, shape.end());
    const auto first = values.begin() + index * size_of(rest);
    return {rest, {first, first + size_of(rest)}};
  }

  template <typename Other>
  Array<Other> as() const {
    return {shape, {values.begin(), values.end()}};
  }

  // Axis i of the result is axis order[i] of this array.
  Array permuted(const std::vector<size_t>& order) const {
    Shape extents;
    for (const size_t axis : order) extents.push_back(shape[axis]);
    Array result(extents);
    Shape index(shape.size());
    for (Element& value : result.values) {
      value = values[offset(index)];
      for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
        if (++index[*axis] < shape[*axis]) break;
        index[*axis] = 0;
      }
    }
    return result;
  }

 private:
  template <typename Indices = std::initializer_list<int64_t>>
  size_t offset(const Indices& indices) const {
    int64_t flat = 0;
    size_t axis = 0;
    for (const int64_t index : indices) flat = flat * shape[axis++] + index;
    return flat;
  }
};

using Floats = Array<float>;

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  int between(int lowest, int highest) {
    return std::uniform_int_distribution<int>(lowest, highest)(engine_);
  }
  double uniform(double lowest, double highest) {
    return std::uniform_real_distribution<double>(lowest, highest)(engine_);
  }

  bool chance(double probability) { return uniform(0, 1) < probability; }
  template <typename Value>
  Value among(std::initializer_list<Value> values) {
    return values.begin()[between(0, values.size() - 1)];
  }

  // Floats from 0 to 1, and integers over their whole range.
  template <typename Element>
  Array<Element> noise(const Shape& shape) {
    Array<Element> array(shape);
    for (Element& value : array.values) {
      value = std::is_integral_v<Element> ? static_cast<Element>(engine_())
                                          : static_cast<Element>(uniform(0, 1));
    }
    return array;
  }

  Array<float> normal(const Shape& shape) {
    Array<float> array(shape);
    std::normal_distribution<float> distribution;
    for (float& value : array.values) value = distribution(engine_);
    return array;
  }

  // (n, y, x) of square cells, each set with the given chance.
  Array<uint8_t> mask(const Shape& shape, double density, int cell = 1) {
    const Array<float> cells = noise<float>({shape[0], shape[1] / cell + 1, shape[2] / cell + 1});
    Array<uint8_t> array(shape);
    for (int64_t n = 0; n < shape[0]; ++n) {
      for (int64_t y = 0; y < shape[1]; ++y) {
        for (int64_t x = 0; x < shape[2]; ++x) {
          array(n, y, x) = cells(n, y / cell, x / cell) < density ? 1 : 0;
        }
      }
    }
    return array;
  }

 private:
  std::mt19937_64 engine_;
};
