// Turns stored samples into an upright picture of grey or RGB values, alike for every format.
#pragma once

#include <array>
#include <string_view>

#include "tools/command/io/raster.h"

namespace io {

class Palette {
 public:
  using Colour = std::array<uint8_t, 3>;

  explicit Palette(std::vector<Colour> colours);

  int channels() const { return is_grey_ ? 1 : 3; }
  Raster apply(const Raster& indices) const;

 private:
  std::vector<Colour> colours_;
  bool is_grey_;
};

// Of unsigned values, over their type's whole range.
void invert(Raster& raster);

// uint8 inks, with no colour profile.
Raster rgb_of_cmyk(const Raster& inks);

// float16 becomes float32, and other types stay.
Raster without_float16(Raster raster);

constexpr int kUpright = 1;

// From an EXIF block that starts at its byte order mark. As in viewers, a broken one is upright.
int exif_orientation(std::string_view exif);

// An orientation outside 2 to 8 changes nothing.
Raster upright(Raster picture, int orientation);

}  // namespace io
