#include "tools/command/io/samples.h"

#include <cmath>
#include <utility>

namespace io {
namespace {

float value_of_float16(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  float magnitude = fraction == 0 ? INFINITY : NAN;
  if (exponent < 31) {
    magnitude = std::ldexp(static_cast<float>(exponent == 0 ? fraction : fraction + 1024),
                           std::max(exponent, 1) - 25);
  }
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

}  // namespace

Palette::Palette(std::vector<Colour> colours)
    : colours_(std::move(colours)),
      is_grey_(std::all_of(colours_.begin(), colours_.end(),
                           [](const Colour& c) { return c[0] == c[1] && c[1] == c[2]; })) {}

Raster Palette::apply(const Raster& indices) const {
  Raster result = Raster::picture(kUint8, indices.shape[0], indices.shape[1], channels());
  indices.with_elements([&](const auto* values) {
    const size_t pixels = indices.size();
    for (size_t i = 0; i < pixels; ++i) {
      const auto index = static_cast<size_t>(+values[i]);
      if (index >= colours_.size()) throw std::runtime_error("a pixel lies outside its palette");
      std::copy_n(colours_[index].begin(), channels(), &result.bytes[i * channels()]);
    }
  });
  return result;
}

void invert(Raster& raster) {
  for (unsigned char& byte : raster.bytes) byte = ~byte;
}

Raster rgb_of_cmyk(const Raster& inks) {
  Raster result = Raster::picture(kUint8, inks.shape[0], inks.shape[1], 3);
  for (size_t i = 0; i < result.bytes.size(); ++i) {
    const unsigned char* pixel = &inks.bytes[i / 3 * 4];
    result.bytes[i] = ((255 - pixel[i % 3]) * (255 - pixel[3]) + 127) / 255;
  }
  return result;
}

Raster without_float16(Raster raster) {
  if (!raster.has_type(kFloat16)) return raster;
  Raster result(kFloat32, raster.shape);
  const auto* halves = reinterpret_cast<const uint16_t*>(raster.bytes.data());
  std::transform(halves, halves + raster.size(), reinterpret_cast<float*>(result.bytes.data()),
                 value_of_float16);
  return result;
}

int exif_orientation(std::string_view exif) {
  const bool is_big_endian = exif.substr(0, 2) == "MM";
  const auto number = [&](size_t at, size_t bytes) {
    size_t value = 0;
    for (size_t i = 0; i < bytes && at + bytes <= exif.size(); ++i)
      value =
          value << 8 | static_cast<unsigned char>(exif[at + (is_big_endian ? i : bytes - 1 - i)]);
    return value;
  };
  // An entry of the first directory holds a tag, a type, a count and a value.
  constexpr size_t kEntryBytes = 12;
  constexpr size_t kOrientationTag = 0x112;
  constexpr size_t kLongType = 4;
  const size_t directory = number(4, 4);
  for (size_t i = 0; i < number(directory, 2); ++i) {
    const size_t entry = directory + 2 + i * kEntryBytes;
    if (number(entry, 2) == kOrientationTag)
      return static_cast<int>(number(entry + 8, number(entry + 2, 2) == kLongType ? 4 : 2));
  }
  return kUpright;
}

Raster upright(Raster picture, int orientation) {
  if (orientation < 2 || orientation > 8) return picture;
  std::vector<int64_t> shape = picture.shape;
  std::vector<int64_t> strides = picture.strides();
  if (orientation >= 5) {
    std::swap(shape[0], shape[1]);
    std::swap(strides[0], strides[1]);
  }
  int64_t first = 0;
  const auto flip = [&](int axis) {
    first += (shape[axis] - 1) * strides[axis];
    strides[axis] = -strides[axis];
  };
  // 5 to 8 are 1 to 4 after the transposition.
  const int turn = (orientation - 1) % 4;
  if (turn == 2 || turn == 3) flip(0);
  if (turn == 1 || turn == 2) flip(1);
  return picture.strided(shape, strides, first);
}

}  // namespace io
