// The samples of one TIFF page, as they are stored.
#pragma once

#include <optional>
#include <vector>

#include "tools/command/io/missing.h"
#include "tools/command/io/tiff_file.h"

namespace io {

struct Page {
  explicit Page(const Tiff& tiff);  // The current one.

  foveal_dtype type() const;  // Wide enough for one sample.

  // (y, x), (y, x, sample) or (sample, y, x).
  std::vector<int64_t> shape() const;
  const char* axes() const { return samples == 1 ? "YX" : is_planar ? "CYX" : "YXC"; }

  bool is_like(const Page& other) const;  // In shape and type.
  double bytes() const { return static_cast<double>(height) * width * samples * bits / 8; }

  int64_t height, width;
  int bits, format, samples, photometric, compression, orientation;
  bool is_planar;
};

// Which samples of each pixel are read, and where they go.
struct Wanted {
  std::vector<int> samples;
  bool is_planar = false;
  std::optional<Marker> no_data;  // For tiles that have no bytes.

  static Wanted as_stored(const Page& page, std::optional<Marker> no_data);
};

[[noreturn]] void refuse_tiff_with(const std::string& what);

// Where the current page's samples start, if they lie there end to end as an array's do.
std::optional<uint64_t> run_of(const Tiff& tiff);

// Of `bytes` that start at a run.
void read_run(const Tiff& tiff, uint64_t start, foveal_dtype type, unsigned char* target,
              size_t bytes);

// GDAL's, of the current page.
std::optional<Marker> no_data_of(const Tiff& tiff);

// Of the current page. `target` starts as zeros.
void read_samples(const Tiff& tiff, const Wanted& wanted, const ReadOptions& options,
                  unsigned char* target);

}  // namespace io
