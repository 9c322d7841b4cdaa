// The arrays that a TIFF's description makes of its pages, by each convention.
#pragma once

#include <array>

#include "tools/command/io/tiff_directories.h"

namespace io {

// One array.
struct Series {
  Series(std::string kind, std::vector<const Directory*> directories)
      : format(std::move(kind)), pages(std::move(directories)) {}

  std::string format;
  // In row-major order. If the shape needs more than a lone page, their pixels follow its own.
  std::vector<const Directory*> pages;
  std::vector<int64_t> shape;
  std::string axes;
  char outer_axis = kPages;  // That along which a file's series lie.

  std::map<std::string, std::string> imagej;  // As in Calibration.
  double x_size = 0, y_size = 0;              // Of a pixel. 0 leaves it to the tags.

  // As tifffile does, it leaves out an axis of one entry.
  void add_axis(char name, int64_t size) {
    if (size == 1) return;
    shape.push_back(size);
    axes += name;
  }
  void add_page_axes() {
    for (const int64_t size : pages[0]->page.shape()) shape.push_back(size);
    axes += pages[0]->page.axes();
  }
};

// The keys of ImageJ's description that say how large and where the pixels are.
constexpr std::array kCalibrationKeys{"unit",  "yunit",   "zunit",   "spacing", "finterval",
                                      "tunit", "xorigin", "yorigin", "zorigin"};

// `fault` completes "its OME metadata ...".
[[noreturn]] void refuse_metadata(const std::string& kind, const std::string& fault);

bool is_imagej(const std::string& description);
Series imagej_series(const std::string& description, std::vector<const Directory*> pages);
// Empty if ImageJ has no such axes.
std::string imagej_description(const Image& image);

bool is_ome(const std::string& description);
std::vector<Series> ome_series(const std::string& description, const std::vector<Directory>& listed,
                               const std::string& file_name);

bool is_tifffile(const std::string& description);
// None unless tifffile describes the first page.
std::vector<Series> tifffile_series(const std::vector<const Directory*>& pages);
std::string tifffile_description(const Image& image);

}  // namespace io
