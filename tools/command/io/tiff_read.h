// The two ways to read a TIFF, and what they share.
#pragma once

#include "tools/command/io/tiff_series.h"

namespace io {

Image read_pictures(const Tiff& tiff, const std::vector<const Directory*>& pages,
                    const ReadOptions& options);

// The series that the options pick, or else all of them along a first axis.
Image read_arrays(const Tiff& tiff, std::vector<Series> all, const ReadOptions& options);

// From the tags of the current page.
Calibration calibration_of(const Tiff& tiff);

// Without float16, and without the value for no data.
Raster finished(Raster samples, std::optional<Marker> no_data, const ReadOptions& options);

[[noreturn]] void refuse_page(size_t index);

}  // namespace io
