#include <array>

#include "tools/command/io/formats.h"

// After <cstdio>, which it needs but does not include.
#include <jpeglib.h>

namespace io {
namespace {

[[noreturn]] void raise_error(j_common_ptr jpeg) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  jpeg->err->format_message(jpeg, message.data());
  throw std::runtime_error(std::string("corrupt JPEG: ") + message.data());
}

struct Reader {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{};

  Reader() {
    jpeg.err = jpeg_std_error(&errors);
    errors.error_exit = raise_error;
    // After a warning, such as for a file cut short, libjpeg would make up the missing pixels.
    errors.emit_message = [](j_common_ptr self, int level) {
      if (level < 0) raise_error(self);
    };
    jpeg_create_decompress(&jpeg);
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { jpeg_destroy_decompress(&jpeg); }
};

}  // namespace

Raster read_jpeg(std::FILE* file) {
  Reader reader;
  jpeg_decompress_struct& jpeg = reader.jpeg;
  jpeg_stdio_src(&jpeg, file);
  jpeg_read_header(&jpeg, TRUE);
  if (jpeg.out_color_space != JCS_GRAYSCALE && jpeg.out_color_space != JCS_RGB) {
    throw std::runtime_error("only grey and RGB JPEG is supported, not CMYK");
  }
  Raster raster =
      Raster::picture(support::kUint8, jpeg.image_height, jpeg.image_width, jpeg.num_components);
  jpeg_start_decompress(&jpeg);
  while (jpeg.output_scanline < jpeg.output_height) {
    JSAMPROW row = raster.row(jpeg.output_scanline);
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_decompress(&jpeg);
  return raster;
}

}  // namespace io
