// A typed, strided window on memory, outermost axis first. All of its methods are free of cost.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string>

#include "foveal/foveal.h"
#include "runtime/core/types.h"

namespace foveal {

// Kernels index with 32 bits.
constexpr int64_t kMostElements = std::numeric_limits<int32_t>::max();

std::string to_text(foveal_dtype dtype);
inline std::string to_text(Type type) { return name_of(type); }

template <typename Integer>
constexpr Integer divide_up(Integer value, Integer divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

// Extents, strides or axes.
class Dims {
 public:
  Dims() = default;
  Dims(std::initializer_list<int64_t> values);

  int size() const { return size_; }
  int64_t operator[](int axis) const { return values_[axis]; }
  int64_t& operator[](int axis) { return values_[axis]; }
  const int64_t* begin() const { return values_.data(); }
  const int64_t* end() const { return values_.data() + size_; }

  void push_back(int64_t value) { values_.at(size_++) = value; }
  Dims part(int first, int last) const;
  Dims operator+(const Dims& tail) const;
  bool operator==(const Dims& other) const;
  int64_t product() const;  // Saturates.

 private:
  std::array<int64_t, FOVEAL_MAX_RANK + 4> values_{};  // Fronts add a few axes of their own.
  int size_ = 0;
};

std::string to_text(const Dims& dims);

struct Spec {
  Type type;
  Dims shape;
};

struct View {
  std::byte* data = nullptr;
  Type type = Type::kUint8;
  Dims shape, strides;

  static View dense(void* data, const Spec& spec);

  int rank() const { return shape.size(); }
  int64_t size() const { return shape.product(); }
  // Elements from the lowest address to the highest, as a kernel's bounds check counts them.
  int64_t span() const;
  bool is_dense() const;
  bool has_stride(int axis, int64_t stride) const {
    return shape[axis] <= 1 || strides[axis] == stride;
  }
  template <typename Element>
  Element* as() const {
    return reinterpret_cast<Element*>(data);
  }

  View permuted(const Dims& order) const;
  View slice(int axis, int64_t first, int64_t count) const;
  View at(int axis, int64_t index) const;              // Drops the axis.
  View with_axis(int axis, int64_t extent = 1) const;  // A new axis of stride 0.
  View split(int axis, int64_t outer_extent) const;
  // Axes first to last - 1 as one, if their strides allow it. No axes become one of extent 1.
  std::optional<View> merged(int first, int last) const;
  // Of a dense view.
  View reshaped(const Dims& extents) const { return dense(data, {type, extents}); }
};

// For a kernel that only moves and compares elements.
inline View as_bits(View view) {
  view.type = bits_type(view.type);
  return view;
}

}  // namespace foveal
