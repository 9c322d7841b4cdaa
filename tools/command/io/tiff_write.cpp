#include <algorithm>

#include "tools/command/io/files.h"
#include "tools/command/io/tiff_file.h"

namespace io {

void write_tiff(const std::string& path, const Raster& raster) {
  const Tiff tiff(path, raster.bytes.size() > INT32_MAX ? "w8" : "w");
  const int64_t width = raster.shape.back();
  const int64_t height = raster.shape[raster.shape.size() - 2];
  std::vector<int32_t> row(width);  // libtiff may change what it is given.
  for (const auto* next = raster.as<int32_t>(); next != raster.as<int32_t>() + raster.size();) {
    TIFFSetField(tiff.get(), TIFFTAG_IMAGELENGTH, static_cast<uint32_t>(height));
    TIFFSetField(tiff.get(), TIFFTAG_IMAGEWIDTH, static_cast<uint32_t>(width));
    TIFFSetField(tiff.get(), TIFFTAG_BITSPERSAMPLE, 32);
    TIFFSetField(tiff.get(), TIFFTAG_SAMPLESPERPIXEL, 1);
    TIFFSetField(tiff.get(), TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_INT);
    TIFFSetField(tiff.get(), TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff.get(), TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    TIFFSetField(tiff.get(), TIFFTAG_ROWSPERSTRIP, 64);
    for (int64_t y = 0; y < height; ++y, next += width) {
      std::copy_n(next, width, row.begin());
      tiff.check(TIFFWriteScanline(tiff.get(), row.data(), y) == 1);
    }
    tiff.check(TIFFWriteDirectory(tiff.get()) == 1);
  }
  tiff.check(TIFFFlush(tiff.get()) == 1);
}

}  // namespace io
