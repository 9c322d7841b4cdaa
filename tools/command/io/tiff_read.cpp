#include "tools/command/io/tiff_read.h"

#include <filesystem>

#include "tools/command/io/formats.h"
#include "tools/command/io/samples.h"

namespace io {
namespace {

// None if the file is only pictures.
std::vector<Series> described_series(const Directories& directories, const std::string& path) {
  const std::vector<const Directory*> pages = directories.pages();
  for (const std::string* text : {&pages[0]->description, &directories.first_description}) {
    if (is_ome(*text))
      return ome_series(*text, directories.listed, std::filesystem::path(path).filename());
    if (is_imagej(*text)) return {imagej_series(*text, pages)};
  }
  return tifffile_series(pages);
}

}  // namespace

void refuse_metadata(const std::string& kind, const std::string& fault) {
  throw std::runtime_error("its " + kind + " metadata " + fault +
                           "; --ignore-metadata reads the pages as they are");
}

void refuse_page(size_t index) {
  throw std::runtime_error("its page " + std::to_string(index) +
                           " differs from page 0 in size or type");
}

Calibration calibration_of(const Tiff& tiff) {
  Calibration found;
  found.x_resolution = tiff.field<float>(TIFFTAG_XRESOLUTION);
  found.y_resolution = tiff.field<float>(TIFFTAG_YRESOLUTION);
  // Without the tag, ImageJ does not take the unit for an inch.
  TIFFGetField(tiff.get(), TIFFTAG_RESOLUTIONUNIT, &found.resolution_unit);
  for (const uint32_t tag : kGeoNumberTags) {
    std::vector<double> numbers = tiff.array<double>(tag, TIFF_DOUBLE);
    if (!numbers.empty()) found.geo_numbers[tag] = std::move(numbers);
  }
  found.geo_keys = tiff.array<uint16_t>(kGeoKeysTag, TIFF_SHORT);
  found.geo_text = tiff.text(kGeoTextTag);
  return found;
}

Raster finished(Raster samples, std::optional<Marker> no_data, const ReadOptions& options) {
  samples = without_float16(std::move(samples));
  if (!no_data) return samples;
  return without_marker(std::move(samples), *no_data, options);
}

Image read_tiff(const std::string& path, const ReadOptions& options) {
  const Tiff tiff(path, "rmc");  // Not mapped, and its strips not chopped up.
  const Directories directories = find_directories(tiff);
  if (options.ignores_metadata) {
    Series series{"TIFF", directories.pages()};
    series.add_axis(kPages, static_cast<int64_t>(series.pages.size()));
    series.add_page_axes();
    return read_arrays(tiff, {series}, options);
  }
  std::vector<Series> all = described_series(directories, path);
  if (!all.empty()) return read_arrays(tiff, std::move(all), options);
  if (options.series) throw std::runtime_error("it is a picture, so it has no --series");
  return read_pictures(tiff, directories.pages(), options);
}

}  // namespace io
