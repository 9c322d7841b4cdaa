// One image of a FITS file, through cfitsio.
#pragma once

#include <array>
#include <cstdio>

#include "tools/command/io/child_process.h"
#include "tools/command/io/missing.h"

namespace io {

// Plain, so that it can go down a pipe.
struct FitsHeader {
  int hdu, bitpix, rank;
  std::array<int64_t, FOVEAL_MAX_RANK> sizes;  // Slowest first.
  double scale, zero;
  bool has_blank, is_compressed;
  int64_t blank;
  int64_t data_start;  // In the file.

  std::vector<int64_t> shape() const;
  foveal_dtype stored_type() const;
};

// Sends the header and then, if the image is compressed, its unscaled values.
void send_fits_image(std::FILE* file, const ReadOptions& options, const ChildProcess::Send& send);

}  // namespace io
