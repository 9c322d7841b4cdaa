#include <png.h>

#include "tools/command/io/formats.h"

namespace io {
namespace {

// libpng cannot go on after an error, and has no state that unwinding through it would harm.
[[noreturn]] void raise_error(png_structp /*png*/, png_const_charp message) {
  throw std::runtime_error(std::string("corrupt PNG: ") + message);
}

struct Reader {
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, raise_error,
                                           [](png_structp, png_const_charp) {});
  png_infop info = png_create_info_struct(png);

  Reader() = default;
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }
};

}  // namespace

// The simplified interface would apply gamma, and so change the values.
Raster read_png(std::FILE* file) {
  const Reader reader;
  if (reader.info == nullptr) throw std::bad_alloc();
  png_init_io(reader.png, file);
  png_read_info(reader.png, reader.info);
  png_set_expand(reader.png);
  png_set_strip_alpha(reader.png);
  png_set_swap(reader.png);
  const int passes = png_set_interlace_handling(reader.png);
  png_read_update_info(reader.png, reader.info);
  Raster raster = Raster::picture(
      png_get_bit_depth(reader.png, reader.info) == 16 ? support::kUint16 : support::kUint8,
      png_get_image_height(reader.png, reader.info), png_get_image_width(reader.png, reader.info),
      png_get_channels(reader.png, reader.info));
  for (int pass = 0; pass < passes; ++pass) {
    for (int64_t y = 0; y < raster.shape[0]; ++y) png_read_row(reader.png, raster.row(y), nullptr);
  }
  png_read_end(reader.png, nullptr);
  return raster;
}

void write_png(const std::string& path, const Raster& raster) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.height = raster.shape[0];
  image.width = raster.shape[1];
  image.format = raster.shape.size() == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY;
  image.flags = PNG_IMAGE_FLAG_FAST;
  if (png_image_write_to_file(&image, path.c_str(), 0, raster.bytes.data(), 0, nullptr) == 0) {
    throw std::runtime_error(image.message);
  }
}

}  // namespace io
