// A set of files that appear together, or not at all.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "tools/support/raster.h"

namespace command {

class OutputFiles {
 public:
  OutputFiles() = default;
  ~OutputFiles();  // Removes whatever was not published.
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;

  // `write` fills a temporary file beside `path`.
  void add(const std::filesystem::path& path, const std::function<void(const std::string&)>& write);
  void publish();

 private:
  std::vector<std::filesystem::path> paths_;
};

// Writes what came of `input` as a .npy file, and says so.
void publish_array(const std::string& input, const std::string& path, const support::Raster& array);

void write_text(const std::string& path, const std::string& text);

}  // namespace command
