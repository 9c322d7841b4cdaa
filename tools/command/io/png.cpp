#include <png.h>

#include <cerrno>
#include <cstring>
#include <optional>

#include "tools/command/io/formats.h"
#include "tools/command/io/samples.h"

namespace io {
namespace {

// libpng cannot go on after an error, and has no state that unwinding through it would harm.
[[noreturn]] void raise_png_error(png_structp /*png*/, png_const_charp message) {
  throw std::runtime_error(std::string("corrupt PNG: ") + message);
}

struct PngReader {
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, raise_png_error,
                                           [](png_structp, png_const_charp) {});
  png_infop info = png_create_info_struct(png);

  PngReader() = default;
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }
};

// libpng would pass over the chunk that counts an animation's frames, and give only the first.
void read_bytes(png_structp png, png_bytep target, size_t bytes) {
  if (std::fread(target, 1, bytes, static_cast<std::FILE*>(png_get_io_ptr(png))) != bytes)
    png_error(png, "the file is cut short");
  constexpr png_uint_32 kAnimationChunk = 'a' << 24 | 'c' << 16 | 'T' << 8 | 'L';
  if ((png_get_io_state(png) & PNG_IO_MASK_LOC) == PNG_IO_CHUNK_DATA &&
      png_get_io_chunk_type(png) == kAnimationChunk && bytes >= 4 && png_get_uint_32(target) > 1) {
    throw std::runtime_error("it is an animated PNG of " + std::to_string(png_get_uint_32(target)) +
                             " frames, which is not supported; save them as a TIFF stack");
  }
}

Palette palette_of(const PngReader& reader) {
  png_colorp entries = nullptr;
  int count = 0;
  png_get_PLTE(reader.png, reader.info, &entries, &count);
  std::vector<Palette::Colour> colours(count);
  for (int i = 0; i < count; ++i) colours[i] = {entries[i].red, entries[i].green, entries[i].blue};
  return Palette(std::move(colours));
}

int orientation_of(const PngReader& reader) {
  png_bytep exif = nullptr;
  png_uint_32 size = 0;
  png_get_eXIf_1(reader.png, reader.info, &size, &exif);
  return exif_orientation({reinterpret_cast<const char*>(exif), size});
}

}  // namespace

// The simplified interface would apply gamma, and so change the values.
Raster read_png(std::FILE* file, const ReadOptions& options) {
  const PngReader reader;
  if (reader.info == nullptr) throw std::bad_alloc();
  png_set_read_fn(reader.png, file, read_bytes);
  png_set_user_limits(reader.png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_read_info(reader.png, reader.info);
  const int64_t height = png_get_image_height(reader.png, reader.info);
  const int64_t width = png_get_image_width(reader.png, reader.info);
  const int colour_type = png_get_color_type(reader.png, reader.info);
  const bool has_indices = colour_type == PNG_COLOR_TYPE_PALETTE;
  std::optional<Palette> palette;
  if (has_indices && !options.wants_classes) palette = palette_of(reader);
  const bool is_rgb = !has_indices && (colour_type & PNG_COLOR_MASK_COLOR) != 0;
  const int stored_channels = is_rgb ? 3 : 1;
  require_within_limit({height, width, palette ? palette->channels() : stored_channels}, options);

  if (has_indices) {
    png_set_packing(reader.png);
  } else {
    png_set_expand_gray_1_2_4_to_8(reader.png);
  }
  png_set_strip_alpha(reader.png);
  png_set_swap(reader.png);
  const int passes = png_set_interlace_handling(reader.png);
  png_read_update_info(reader.png, reader.info);
  Raster raster =
      Raster::picture(png_get_bit_depth(reader.png, reader.info) == 16 ? kUint16 : kUint8, height,
                      width, png_get_channels(reader.png, reader.info));
  for (int pass = 0; pass < passes; ++pass) {
    for (int64_t y = 0; y < height; ++y) png_read_row(reader.png, raster.row(y), nullptr);
  }
  png_read_end(reader.png, reader.info);
  if (palette) raster = palette->apply(raster);
  return upright(std::move(raster), orientation_of(reader));
}

void write_png(const std::string& path, const Raster& raster) {
  if (std::max(raster.shape[0], raster.shape[1]) > PNG_USER_WIDTH_MAX) {
    throw std::runtime_error("a picture's side may be at most " +
                             std::to_string(PNG_USER_WIDTH_MAX));
  }
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.height = raster.shape[0];
  image.width = raster.shape[1];
  image.format = raster.shape.size() == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY;
  image.flags = PNG_IMAGE_FLAG_FAST;
  errno = 0;
  if (png_image_write_to_file(&image, path.c_str(), 0, raster.bytes.data(), 0, nullptr) == 0) {
    throw std::runtime_error(errno != 0 ? std::strerror(errno) : image.message);
  }
}

}  // namespace io
