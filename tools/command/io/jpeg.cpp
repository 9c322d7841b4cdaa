#include <unistd.h>

#include <array>

#include "tools/command/io/formats.h"
#include "tools/command/io/samples.h"

// After <cstdio>, which it needs but does not include.
#include <jpeglib.h>
// Likewise after <jpeglib.h>.
#include <jerror.h>

namespace io {
namespace {

[[noreturn]] void raise_jpeg_error(j_common_ptr jpeg) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  jpeg->err->format_message(jpeg, message.data());
  throw std::runtime_error(std::string("corrupt JPEG: ") + message.data());
}

// Of the bytes that libjpeg has just passed over. Padding repeats one value, whereas damage ends
// the pixels early and leaves their last bytes.
bool skipped_only_padding(const jpeg_decompress_struct& jpeg) {
  auto* file = static_cast<std::FILE*>(jpeg.client_data);
  const int count = jpeg.err->msg_parm.i[0];
  const int64_t end = std::ftell(file) - static_cast<int64_t>(jpeg.src->bytes_in_buffer);
  std::string skipped(std::max(count, 1), '\0');
  return pread(fileno(file), skipped.data(), skipped.size(), end - count) == count &&
         skipped.find_first_not_of(count > 1 ? skipped[0] : '\0') == std::string::npos;
}

// Quirks of some cameras and editors that lose no pixel.
bool is_harmless(j_common_ptr common) {
  const int warning = common->err->msg_code;
  const jpeg_decompress_struct& jpeg = *reinterpret_cast<j_decompress_ptr>(common);
  if (warning == JWRN_EXTRANEOUS_DATA)
    return jpeg.input_scan_number == 0 || skipped_only_padding(jpeg);
  return warning == JWRN_JFIF_MAJOR || warning == JWRN_NOT_SEQUENTIAL;
}

int orientation_of(const jpeg_decompress_struct& jpeg) {
  constexpr std::string_view kExif("Exif\0\0", 6);
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (data.substr(0, kExif.size()) == kExif) return exif_orientation(data.substr(kExif.size()));
  }
  return kUpright;
}

struct JpegReader {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{};

  JpegReader() {
    jpeg.err = jpeg_std_error(&errors);
    errors.error_exit = raise_jpeg_error;
    // After a warning, such as for a file cut short, libjpeg would make up the missing pixels.
    errors.emit_message = [](j_common_ptr self, int level) {
      if (level < 0 && !is_harmless(self)) raise_jpeg_error(self);
    };
    jpeg_create_decompress(&jpeg);
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&jpeg); }
};

}  // namespace

Raster read_jpeg(std::FILE* file, const ReadOptions& options) {
  JpegReader reader;
  jpeg_decompress_struct& jpeg = reader.jpeg;
  jpeg.client_data = file;
  jpeg_stdio_src(&jpeg, file);
  jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xffff);
  jpeg_read_header(&jpeg, TRUE);
  if (jpeg.out_color_space == JCS_UNKNOWN) {
    throw std::runtime_error("JPEG of " + std::to_string(jpeg.num_components) +
                             " channels is not supported");
  }
  require_within_limit({jpeg.image_height, jpeg.image_width, jpeg.num_components}, options);
  const int orientation = orientation_of(jpeg);
  Raster raster = Raster::picture(kUint8, jpeg.image_height, jpeg.image_width, jpeg.num_components);
  jpeg_start_decompress(&jpeg);
  while (jpeg.output_scanline < jpeg.output_height) {
    JSAMPROW row = raster.row(jpeg.output_scanline);
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_decompress(&jpeg);
  if (jpeg.out_color_space == JCS_CMYK) {
    // Adobe's programs store the inks inverted.
    if (jpeg.saw_Adobe_marker != 0) invert(raster);
    raster = rgb_of_cmyk(raster);
  }
  return upright(std::move(raster), orientation);
}

}  // namespace io
