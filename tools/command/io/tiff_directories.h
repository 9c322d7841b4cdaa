// Finds a TIFF's pages, without reading their pixels.
#pragma once

#include <string>
#include <vector>

#include "tools/command/io/tiff_page.h"

namespace io {

struct Directory {
  uint64_t offset;
  Page page;
  std::optional<uint64_t> run;  // As from run_of().
  std::string description;
  bool is_page;  // Thumbnails, coarser levels and masks are not.
};

struct Directories {
  // As the file lists them, but a thumbnail gives way to the image that lies in its SubIFD.
  std::vector<Directory> listed;
  std::string first_description;

  // At least one.
  std::vector<const Directory*> pages() const;
};

Directories find_directories(const Tiff& tiff);

}  // namespace io
