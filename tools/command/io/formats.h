// One reader per format. Each starts at the beginning of the file.
#pragma once

#include <cstdio>
#include <memory>

#include "tools/command/io/files.h"

namespace io {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

File open_file(const std::string& path, const char* mode);

Raster read_png(std::FILE* file);
Raster read_jpeg(std::FILE* file);
Raster read_npy(std::FILE* file);
Raster read_tiff(const std::string& path);

}  // namespace io
