// An array in host memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <foveal/foveal.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "runtime/core/types.h"
#include "tools/command/io/bytes.h"

namespace io {

constexpr foveal_dtype kUint8 = foveal::dtype_of<uint8_t>();
constexpr foveal_dtype kUint16 = foveal::dtype_of<uint16_t>();
constexpr foveal_dtype kFloat16{FOVEAL_FLOAT, 16, 1};
constexpr foveal_dtype kFloat32 = foveal::dtype_of<float>();

constexpr int64_t kMostElements = INT32_MAX;

// INT64_MAX if there are more.
int64_t element_count(const std::vector<int64_t>& shape);

// Of a dense array. Throws std::runtime_error for more than kMostElements.
size_t byte_count(foveal_dtype type, const std::vector<int64_t>& shape);

// Dense, in row-major order.
struct Raster {
  foveal_dtype dtype = kUint8;
  std::vector<int64_t> shape;
  Bytes bytes;

  Raster() = default;
  Raster(foveal_dtype type, std::vector<int64_t> extents);  // Zeroed.

  // (y, x), or with several channels (y, x, channel).
  static Raster picture(foveal_dtype type, int64_t height, int64_t width, int64_t channels) {
    if (channels == 1) return {type, {height, width}};
    return {type, {height, width, channels}};
  }

  size_t size() const { return bytes.size() / (dtype.bits / 8); }
  size_t row_bytes() const { return shape.at(0) > 0 ? bytes.size() / shape[0] : 0; }
  unsigned char* row(int64_t y) { return bytes.data() + y * row_bytes(); }
  const unsigned char* row(int64_t y) const { return bytes.data() + y * row_bytes(); }

  template <typename Element>
  const Element* as() const {
    if (!has_type(foveal::dtype_of<Element>())) refuse_type();
    return reinterpret_cast<const Element*>(bytes.data());
  }
  template <typename Element>
  Element* as() {
    return const_cast<Element*>(std::as_const(*this).as<Element>());
  }
  bool has_type(foveal_dtype type) const {
    return dtype.code == type.code && dtype.bits == type.bits;
  }

  // Calls body(pointer to the elements, in their type).
  template <typename Body>
  void with_elements(Body body) const {
    const foveal::TypeRow* known = foveal::find_type(dtype);
    if (known == nullptr) refuse_type();
    foveal::visit(known->type, [&](auto zero) {
      if constexpr (std::is_arithmetic_v<decltype(zero)>) {
        body(as<decltype(zero)>());
      } else {
        refuse_type();  // The readers widen float16.
      }
    });
  }

  // A raster of `Element`, with convert(each of these).
  template <typename Element, typename Convert>
  Raster mapped(Convert convert) const {
    Raster result(foveal::dtype_of<Element>(), shape);
    with_elements([&](const auto* values) {
      std::transform(values, values + size(), reinterpret_cast<Element*>(result.bytes.data()),
                     convert);
    });
    return result;
  }

  // A dense copy of the view that starts at element `first`. Strides count elements.
  Raster strided(std::vector<int64_t> extents, const std::vector<int64_t>& strides,
                 int64_t first = 0) const;

  // Of each axis, in elements.
  std::vector<int64_t> strides() const;

  // A copy of one entry of the first axis.
  Raster slice(int64_t index) const;

 private:
  [[noreturn]] void refuse_type() const;
};

Raster as_floats(const Raster& raster);

// Axis i of the result is axis order[i]. An axis that is left out gives its first entry, or that
// which starts at element `first`.
Raster transposed(Raster raster, const std::vector<size_t>& order, int64_t first = 0);

// From one byte order to the other.
void swap_bytes(unsigned char* elements, size_t bytes, foveal_dtype type);

// Like "[2, 3]".
std::string shape_text(const std::vector<int64_t>& shape);

}  // namespace io
