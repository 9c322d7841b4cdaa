// What a file holds: its values, and what it says of them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/command/io/raster.h"

namespace io {

// The letters are tifffile's. Any other, such as T for time, is an axis of a batch.
constexpr char kPages = 'I';    // Pictures in a row, of which the file says no more.
constexpr char kUnnamed = 'Q';  // Of a bare array.

// What lays one TIFF over another in a viewer.
struct Calibration {
  double x_resolution = 0, y_resolution = 0;  // Pixels in a unit, or 0.
  uint16_t resolution_unit = 1;               // TIFF's code. 1 leaves it to `imagej`.
  std::map<std::string, std::string> imagej;  // Such as "unit" and "spacing".

  // GeoTIFF's tags.
  std::map<uint32_t, std::vector<double>> geo_numbers;
  std::vector<uint16_t> geo_keys;
  std::string geo_text;
};

struct Image {
  Raster values;
  std::string axes;    // A letter for each, as in "TZCYX".
  std::string format;  // For people, as in "OME-TIFF" or "FITS, HDU 1".
  Calibration calibration{};
  bool may_have_alpha = true;  // Unless the reader has taken it out.

  // Of (y, x) or (y, x, channel).
  static Image picture(Raster values, std::string format) {
    std::string axes = values.shape.size() == 2 ? "YX" : "YXC";
    return {std::move(values), std::move(axes), std::move(format)};
  }
};

// Of an array that is stored plane by plane, as in "QQYX".
inline std::string plane_axes(size_t count) {
  return count < 2 ? std::string(count, kUnnamed) : std::string(count - 2, kUnnamed) + "YX";
}

// Whether there is one Y and one X.
inline bool names_a_plane(const std::string& axes) {
  return std::count(axes.begin(), axes.end(), 'Y') == 1 &&
         std::count(axes.begin(), axes.end(), 'X') == 1;
}

}  // namespace io
