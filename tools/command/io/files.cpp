#include "tools/command/io/files.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <string_view>

#include "tools/command/io/formats.h"

namespace io {

File open_file(const std::string& path, const char* mode) {
  File file(std::fopen(path.c_str(), mode));
  if (!file) throw std::runtime_error(std::strerror(errno));
  return file;
}

Raster read_raster(const std::string& path) {
  using std::operator""sv;
  const File file = open_file(path, "rb");
  std::array<char, 8> start{};
  const std::string_view magic(start.data(), std::fread(start.data(), 1, start.size(), file.get()));
  if (std::ferror(file.get()) != 0 || std::fseek(file.get(), 0, SEEK_SET) != 0) {
    throw std::runtime_error(std::strerror(errno));
  }
  const auto starts_with = [&](std::string_view text) {
    return magic.substr(0, text.size()) == text;
  };
  if (starts_with("\x89PNG")) return read_png(file.get());
  if (starts_with("\xff\xd8\xff")) return read_jpeg(file.get());
  if (starts_with("\x93NUMPY")) return read_npy(file.get());
  for (const std::string_view tiff : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (starts_with(tiff)) return read_tiff(path);
  }
  throw std::runtime_error(magic.empty() ? "the file is empty"
                                         : "it is not PNG, JPEG, TIFF or .npy");
}

}  // namespace io
