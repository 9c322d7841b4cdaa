// An array in host memory.
#pragma once

#include <foveal/foveal.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace support {

constexpr foveal_dtype kUint8{FOVEAL_UINT, 8, 1};
constexpr foveal_dtype kUint16{FOVEAL_UINT, 16, 1};
constexpr foveal_dtype kInt32{FOVEAL_INT, 32, 1};
constexpr foveal_dtype kFloat32{FOVEAL_FLOAT, 32, 1};

// Dense, in row-major order. A picture is (y, x) or (y, x, channel).
struct Raster {
  foveal_dtype dtype = kUint8;
  std::vector<int64_t> shape;
  std::vector<unsigned char> bytes;

  Raster() = default;
  // Zeroed. Refuses more than 2^31 - 1 elements before taking any memory.
  Raster(foveal_dtype type, std::vector<int64_t> extents);

  static Raster picture(foveal_dtype type, int64_t height, int64_t width, int64_t channels) {
    return channels == 1 ? Raster(type, {height, width}) : Raster(type, {height, width, channels});
  }

  size_t size() const { return bytes.size() / (dtype.bits / 8); }
  size_t row_bytes() const { return shape.at(0) > 0 ? bytes.size() / shape[0] : 0; }
  unsigned char* row(int64_t y) { return bytes.data() + y * row_bytes(); }
  const unsigned char* row(int64_t y) const { return bytes.data() + y * row_bytes(); }

  template <typename Element>
  const Element* as() const {
    return reinterpret_cast<const Element*>(bytes.data());
  }
  // Element `index` of a uint8, uint16 or float32 raster.
  float value(size_t index) const;
};

}  // namespace support
