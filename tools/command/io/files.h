// Reads and writes image files.
#pragma once

#include <string>

#include "tools/support/raster.h"

namespace io {

using support::Raster;

// Takes PNG, JPEG, TIFF or .npy, by content, in its own type and without alpha. Throws
// std::runtime_error with the cause.
Raster read_raster(const std::string& path);

// float32.
void write_npy(const std::string& path, const Raster& raster);
// uint8, grey or RGB.
void write_png(const std::string& path, const Raster& raster);
// int32 (y, x), or (page, y, x).
void write_tiff(const std::string& path, const Raster& raster);

}  // namespace io
