// Reads the stored values of TIFF pages that a description makes into an array.
#include "tools/command/io/formats.h"
#include "tools/command/io/tiff_read.h"

namespace io {
namespace {

int64_t planes_of(const Series& series) {
  return element_count(series.shape) / element_count(series.pages[0]->page.shape());
}

void keep_chosen(std::vector<Series>& all, const ReadOptions& options) {
  const std::string count = std::to_string(all.size());
  if (options.series) {
    if (static_cast<uint64_t>(*options.series) >= all.size()) {
      throw std::runtime_error("it holds " + count + " series, from 0, but --series is " +
                               std::to_string(*options.series));
    }
    all = {all[*options.series]};
  }
  for (const Series& series : all) {
    if (series.shape != all[0].shape || series.axes != all[0].axes ||
        !series.pages[0]->page.is_like(all[0].pages[0]->page)) {
      throw std::runtime_error("it holds " + count +
                               " series, which differ in shape or type; pick one with --series");
    }
    for (size_t index = 0; index < series.pages.size(); ++index) {
      if (!series.pages[index]->page.is_like(series.pages[0]->page)) refuse_page(index);
    }
  }
}

// Where the planes of a series with one directory start, which is how ImageJ saves over 4 GB.
uint64_t start_of_run(const Tiff& tiff, const Series& series) {
  const Directory& only = *series.pages[0];
  const uint64_t start = only.run.value_or(0);
  const uint64_t end = start + byte_count(only.page.type(), series.shape);
  if (only.run && end <= tiff.file_size() && (only.offset < start || only.offset >= end))
    return start;
  throw std::runtime_error("corrupt or truncated TIFF: its metadata describes " +
                           std::to_string(planes_of(series)) +
                           " planes, but it has 1 page and not the pixels of the others; "
                           "--ignore-metadata reads that page");
}

void read_series(const Tiff& tiff, const Series& series, std::optional<Marker> no_data,
                 const ReadOptions& options, unsigned char* target) {
  const Page& page = series.pages[0]->page;
  if (planes_of(series) > static_cast<int64_t>(series.pages.size())) {
    return read_run(tiff, start_of_run(tiff, series), page.type(), target,
                    byte_count(page.type(), series.shape));
  }
  const size_t bytes = byte_count(page.type(), page.shape());
  const Wanted wanted = Wanted::as_stored(page, no_data);
  for (size_t index = 0, count = 0; index < series.pages.size(); index += count) {
    const Directory& first = *series.pages[index];
    count = 1;
    if (!first.run) {
      tiff.go_to(first.offset);
      read_samples(tiff, wanted, options, target + index * bytes);
      continue;
    }
    while (index + count < series.pages.size() &&
           series.pages[index + count]->run == *first.run + count * bytes)
      ++count;
    read_run(tiff, *first.run, page.type(), target + index * bytes, count * bytes);
  }
}

}  // namespace

Image read_arrays(const Tiff& tiff, std::vector<Series> all, const ReadOptions& options) {
  keep_chosen(all, options);
  const Series& first = all[0];
  tiff.go_to(first.pages[0]->offset);
  Image image{{}, first.axes, first.format, calibration_of(tiff)};
  image.calibration.imagej = first.imagej;
  if (first.x_size > 0 && first.y_size > 0) {
    image.calibration.x_resolution = 1 / first.x_size;
    image.calibration.y_resolution = 1 / first.y_size;
    image.calibration.resolution_unit = RESUNIT_NONE;
  }
  std::vector<int64_t> shape = first.shape;
  if (all.size() > 1) {
    shape.insert(shape.begin(), static_cast<int64_t>(all.size()));
    image.axes.insert(0, 1, first.outer_axis);
  }
  require_within_limit(shape, options);

  const std::optional<Marker> no_data = no_data_of(tiff);
  Raster values(first.pages[0]->page.type(), shape);
  for (size_t index = 0; index < all.size(); ++index) {
    read_series(tiff, all[index], no_data, options,
                &values.bytes[values.bytes.size() / all.size() * index]);
  }
  image.values = finished(std::move(values), no_data, options);
  return image;
}

}  // namespace io
