// One reader per format. Each starts at the beginning of the file.
#pragma once

#include <cstdio>
#include <memory>
#include <string_view>

#include "tools/command/io/files.h"

namespace io {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

File open_file(const std::string& path, const char* mode);

// Writes the parts one after another as a new file.
void write_parts(const std::string& path, std::initializer_list<std::string_view> parts);

// For a reader to call before it takes memory.
void require_within_limit(const std::vector<int64_t>& shape, const ReadOptions& options);

Raster read_png(std::FILE* file, const ReadOptions& options);
Raster read_jpeg(std::FILE* file, const ReadOptions& options);
Raster read_npy(std::FILE* file, const ReadOptions& options);
Raster read_tiff(const std::string& path, const ReadOptions& options);

}  // namespace io
