#include "tools/support/raster.h"

namespace support {

Raster::Raster(foveal_dtype type, std::vector<int64_t> extents)
    : dtype(type), shape(std::move(extents)) {
  int64_t elements = 1;
  for (const int64_t extent : shape) {
    if (__builtin_mul_overflow(elements, extent, &elements) || elements > INT32_MAX) {
      throw std::runtime_error("it has more than 2147483647 elements");
    }
  }
  bytes.resize(elements * dtype.bits / 8);
}

float Raster::value(size_t index) const {
  if (dtype.code == FOVEAL_FLOAT) return as<float>()[index];
  return static_cast<float>(dtype.bits == 8 ? bytes[index] : as<uint16_t>()[index]);
}

Raster as_image(Raster raster) {
  if (raster.has_type(kUint8) || raster.has_type(kUint16) || raster.has_type(kFloat32))
    return raster;
  return raster.mapped<float>(kFloat32, [](auto value) { return static_cast<float>(value); });
}

}  // namespace support
