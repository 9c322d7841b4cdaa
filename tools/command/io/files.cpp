#include "tools/command/io/files.h"

#include <sys/stat.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <string_view>

#include "tools/command/io/formats.h"

namespace io {

File open_file(const std::string& path, const char* mode) {
  File file(std::fopen(path.c_str(), mode));
  if (!file) throw std::runtime_error(std::strerror(errno));
  return file;
}

size_t size_of(std::FILE* file) {
  struct stat status{};
  if (fstat(fileno(file), &status) != 0) throw std::runtime_error(std::strerror(errno));
  return status.st_size;
}

std::optional<int64_t> whole_number(std::string_view text) {
  int64_t number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return number;
}

std::string checksum(const std::string& path) {
  const File file = open_file(path, "rb");
  std::vector<unsigned char> part(1 << 18);
  uLong sum = 0;
  while (std::feof(file.get()) == 0) {
    const size_t bytes = std::fread(part.data(), 1, part.size(), file.get());
    if (std::ferror(file.get()) != 0) throw std::runtime_error(std::strerror(errno));
    sum = crc32(sum, part.data(), bytes);
  }
  return std::to_string(size_of(file.get())) + " bytes, CRC-32 " + std::to_string(sum);
}

void write_parts(const std::string& path, std::initializer_list<std::string_view> parts) {
  File file = open_file(path, "wb");
  for (const std::string_view part : parts) {
    if (!part.empty() && std::fwrite(part.data(), 1, part.size(), file.get()) != part.size())
      throw std::runtime_error(std::strerror(errno));
  }
  if (std::fclose(file.release()) != 0) throw std::runtime_error(std::strerror(errno));
}

void write_text(const std::string& path, const std::string& text) { write_parts(path, {text}); }

void require_rank(size_t axes) {
  if (axes <= FOVEAL_MAX_RANK) return;
  throw std::runtime_error("it has " + std::to_string(axes) + " axes, but may have " +
                           std::to_string(FOVEAL_MAX_RANK));
}

void require_within_limit(const std::vector<int64_t>& shape, const ReadOptions& options) {
  require_rank(shape.size());
  // An empty axis excuses no other: a result may lack it.
  double elements = 1;
  for (const int64_t extent : shape) elements *= std::max<int64_t>(extent, 1);
  if (elements <= options.max_elements) return;
  throw std::runtime_error(
      "its header claims the shape " + shape_text(shape) + ", which is over the " +
      (elements > kMostElements
           ? std::to_string(kMostElements) + " elements that a file may hold"
           : std::to_string(options.max_elements) + " elements that --max-elements allows"));
}

Image read_image(const std::string& path, const ReadOptions& options) {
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
  if (magic.empty()) throw std::runtime_error("the file is empty");
  const bool is_tiff = starts_with("II*\0"sv) || starts_with("MM\0*"sv) || starts_with("II+\0"sv) ||
                       starts_with("MM\0+"sv);
  const bool is_gzipped = starts_with("\x1f\x8b");
  if (options.series && !is_tiff) throw std::runtime_error("it is not TIFF, so it has no --series");
  if (!options.hdu.empty() && !is_gzipped && !starts_with(kFitsStart))
    throw std::runtime_error("it is not FITS, so it has no --hdu");

  if (is_tiff) return read_tiff(path, options);
  if (is_gzipped) return read_gzipped_fits(path, options);
  if (starts_with(kFitsStart)) return read_fits(file.get(), options);
  if (starts_with("\x89PNG")) return Image::picture(read_png(file.get(), options), "PNG");
  if (starts_with("\xff\xd8\xff")) return Image::picture(read_jpeg(file.get(), options), "JPEG");
  if (!starts_with("\x93NUMPY"))
    throw std::runtime_error("it is not PNG, JPEG, TIFF, FITS or .npy");
  Raster array = read_npy(file.get(), options);
  std::string axes(array.shape.size(), kUnnamed);
  return {std::move(array), std::move(axes), ".npy"};
}

}  // namespace io
