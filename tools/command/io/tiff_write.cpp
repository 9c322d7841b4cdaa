#include "tools/command/io/tiff_series.h"

namespace io {
namespace {

// libtiff writes only tags that it has been told of.
template <typename Values>
void set_array(const Tiff& tiff, uint32_t tag, TIFFDataType type, const Values& values) {
  if (values.empty()) return;
  static std::string name = "GeoTIFF";
  const TIFFFieldInfo field{tag, TIFF_VARIABLE2, TIFF_VARIABLE2, type, FIELD_CUSTOM, 1,
                            1,   name.data()};
  tiff.check(TIFFMergeFieldInfo(tiff.get(), &field, 1) == 0);
  const uint32_t count = values.size() + (type == TIFF_ASCII ? 1 : 0);
  tiff.check(TIFFSetField(tiff.get(), tag, count, values.data()) == 1);
}

void describe(const Tiff& tiff, const Image& image) {
  const Calibration& calibration = image.calibration;
  if (image.axes != "YX" || !calibration.imagej.empty()) {
    std::string text = imagej_description(image);
    if (text.empty()) text = tifffile_description(image);
    tiff.check(TIFFSetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, text.c_str()) == 1);
  }
  if (calibration.geo_numbers.empty()) return;
  for (const auto& [tag, numbers] : calibration.geo_numbers)
    set_array(tiff, tag, TIFF_DOUBLE, numbers);
  set_array(tiff, kGeoKeysTag, TIFF_SHORT, calibration.geo_keys);
  set_array(tiff, kGeoTextTag, TIFF_ASCII, calibration.geo_text);
}

void set_resolution(const Tiff& tiff, const Calibration& calibration) {
  if (calibration.x_resolution <= 0 || calibration.y_resolution <= 0) return;
  TIFFSetField(tiff.get(), TIFFTAG_XRESOLUTION, calibration.x_resolution);
  TIFFSetField(tiff.get(), TIFFTAG_YRESOLUTION, calibration.y_resolution);
  TIFFSetField(tiff.get(), TIFFTAG_RESOLUTIONUNIT, calibration.resolution_unit);
}

}  // namespace

void write_tiff(const std::string& path, const Image& image) {
  const Raster& raster = image.values;
  const Tiff tiff(path, raster.bytes.size() > INT32_MAX ? "w8" : "w");
  const int64_t width = raster.shape.back();
  const int64_t height = raster.shape[raster.shape.size() - 2];
  std::vector<int32_t> row(width);  // libtiff may change what it is given.
  describe(tiff, image);
  for (const auto* next = raster.as<int32_t>(); next != raster.as<int32_t>() + raster.size();) {
    TIFFSetField(tiff.get(), TIFFTAG_IMAGELENGTH, static_cast<uint32_t>(height));
    TIFFSetField(tiff.get(), TIFFTAG_IMAGEWIDTH, static_cast<uint32_t>(width));
    TIFFSetField(tiff.get(), TIFFTAG_BITSPERSAMPLE, 32);
    TIFFSetField(tiff.get(), TIFFTAG_SAMPLESPERPIXEL, 1);
    TIFFSetField(tiff.get(), TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_INT);
    TIFFSetField(tiff.get(), TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    // ImageJ takes the planes of an uncompressed stack to lie end to end, and these do not.
    TIFFSetField(tiff.get(), TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    TIFFSetField(tiff.get(), TIFFTAG_ROWSPERSTRIP, 64);
    set_resolution(tiff, image.calibration);
    for (int64_t y = 0; y < height; ++y, next += width) {
      std::copy_n(next, width, row.begin());
      tiff.check(TIFFWriteScanline(tiff.get(), row.data(), y) == 1);
    }
    tiff.check(TIFFWriteDirectory(tiff.get()) == 1);
  }
  tiff.check(TIFFFlush(tiff.get()) == 1);
}

}  // namespace io
