// One reader per format. Each starts at the beginning of the file.
#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string_view>

#include "tools/command/io/files.h"

namespace io {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

File open_file(const std::string& path, const char* mode);

size_t size_of(std::FILE* file);

// Absent unless all of the text is one.
std::optional<int64_t> whole_number(std::string_view text);

// Writes the parts one after another as a new file.
void write_parts(const std::string& path, std::initializer_list<std::string_view> parts);

// For a reader to call before it takes memory.
void require_within_limit(const std::vector<int64_t>& shape, const ReadOptions& options);
void require_rank(size_t axes);

constexpr std::string_view kFitsStart = "SIMPLE  ";

Image read_fits(std::FILE* file, const ReadOptions& options);
Image read_gzipped_fits(const std::string& path, const ReadOptions& options);
Raster read_png(std::FILE* file, const ReadOptions& options);
Raster read_jpeg(std::FILE* file, const ReadOptions& options);
Raster read_npy(std::FILE* file, const ReadOptions& options);
Image read_tiff(const std::string& path, const ReadOptions& options);

}  // namespace io
