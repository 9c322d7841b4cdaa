// Pixels that a file marks as having no data, by a value that stands for that.
#pragma once

#include <cmath>
#include <limits>
#include <optional>

#include "tools/command/io/files.h"

namespace io {

// A long double holds every integer of 64 bits.
using Marker = long double;

// Absent if no element can equal it.
template <typename Element>
std::optional<Element> as_element(Marker marker) {
  using Limits = std::numeric_limits<Element>;
  if constexpr (std::is_integral_v<Element>) {
    if (!(marker >= Limits::min() && marker <= Limits::max()) || marker != std::floor(marker))
      return std::nullopt;
  }
  return static_cast<Element>(marker);
}

// NaN takes the marker's place, so integers that hold one become floats; but classes stay, with 0.
Raster without_marker(Raster values, Marker marker, const ReadOptions& options);

// float32 where that holds every value of the type, and otherwise float64.
Raster as_reals(Raster values);

}  // namespace io
