// Reads and writes image files.
#pragma once

#include <optional>
#include <string>

#include "tools/command/io/image.h"

namespace io {

struct ReadOptions {
  int64_t max_elements = kMostElements;  // A header that claims more is refused.
  // A palette gives its indices, and a missing integer is 0 in place of NaN.
  bool wants_classes = false;
  bool ignores_metadata = false;  // A TIFF is then the stored values of its pages.
  std::optional<int64_t> series;  // One of a TIFF's arrays.
  std::string hdu;                // Of FITS, by number or name. Empty is the first image.

  static ReadOptions up_to(int64_t elements) {
    ReadOptions options;
    options.max_elements = elements;
    return options;
  }
};

// Takes PNG, JPEG, TIFF, FITS or .npy, by content. A picture comes upright, grey or RGB, and
// without alpha; an array comes as it is stored. Throws std::runtime_error with the cause.
Image read_image(const std::string& path, const ReadOptions& options);
inline Raster read_raster(const std::string& path) { return read_image(path, {}).values; }

// Of a file's size and bytes, to tell whether it has changed.
std::string checksum(const std::string& path);

void write_text(const std::string& path, const std::string& text);
void write_npy(const std::string& path, const Raster& raster);
// uint8, grey or RGB.
void write_png(const std::string& path, const Raster& raster);
// int32, with at least two axes.
void write_tiff(const std::string& path, const Image& image);

}  // namespace io
