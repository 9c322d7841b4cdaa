#include "tools/command/output_files.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>

#include "tools/command/io/files.h"

namespace command {
namespace {

namespace fs = std::filesystem;

fs::path temporary(const fs::path& path) {
  return path.parent_path() / ("." + path.filename().string() + "." + std::to_string(getpid()));
}

}  // namespace

OutputFiles::~OutputFiles() {
  std::error_code ignored;
  for (const fs::path& path : paths_) fs::remove(temporary(path), ignored);
}

void OutputFiles::add(const fs::path& path, const std::function<void(const std::string&)>& write) {
  try {
    // The one thing that would stop the rename, found before any file is replaced.
    if (fs::is_directory(path)) throw std::runtime_error("it is a folder");
    fs::create_directories(path.parent_path());
    paths_.push_back(path);
    write(temporary(path));
  } catch (const fs::filesystem_error& error) {
    throw std::runtime_error("cannot write " + path.string() + ": " + error.code().message());
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("cannot write " + path.string() + ": " + error.what());
  }
}

void OutputFiles::publish() {
  for (const fs::path& path : paths_) fs::rename(temporary(path), path);
  paths_.clear();
}

void publish_array(const std::string& input, const std::string& path,
                   const support::Raster& array) {
  OutputFiles files;
  files.add(path, [&](const std::string& to) { io::write_npy(to, array); });
  files.publish();
  std::cout << input << ": float32 [";
  for (size_t axis = 0; axis < array.shape.size(); ++axis)
    std::cout << (axis > 0 ? ", " : "") << array.shape[axis];
  std::cout << "]\n  " << path << '\n';
}

void write_text(const std::string& path, const std::string& text) {
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (!file) throw std::runtime_error(std::strerror(errno));
}

}  // namespace command
