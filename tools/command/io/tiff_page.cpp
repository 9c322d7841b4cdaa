#include "tools/command/io/tiff_page.h"

#include <numeric>

namespace io {

void refuse_tiff_with(const std::string& what) {
  throw std::runtime_error("TIFF with " + what + " is not supported");
}

Page::Page(const Tiff& tiff)
    : height(tiff.field<uint32_t>(TIFFTAG_IMAGELENGTH)),
      width(tiff.field<uint32_t>(TIFFTAG_IMAGEWIDTH)),
      bits(tiff.field<uint16_t>(TIFFTAG_BITSPERSAMPLE)),
      format(tiff.field<uint16_t>(TIFFTAG_SAMPLEFORMAT)),
      samples(tiff.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
      photometric(tiff.field<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)),
      compression(tiff.field<uint16_t>(TIFFTAG_COMPRESSION)),
      orientation(tiff.field<uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT)),
      is_planar(tiff.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE) {
  if (tiff.field<uint32_t>(TIFFTAG_IMAGEDEPTH, 1) > 1) refuse_tiff_with("a volume within one page");
  tiff.check(height > 0 && width > 0 && samples > 0);
}

foveal_dtype Page::type() const {
  const auto size = static_cast<uint8_t>(bits);
  const bool is_word = bits == 16 || bits == 32 || bits == 64;
  if (format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID) {
    if (bits >= 1 && bits < 16) return bits <= 8 ? kUint8 : kUint16;
    if (is_word) return {FOVEAL_UINT, size, 1};
  }
  if (format == SAMPLEFORMAT_INT && (is_word || bits == 8)) return {FOVEAL_INT, size, 1};
  if (format == SAMPLEFORMAT_IEEEFP && is_word) return {FOVEAL_FLOAT, size, 1};
  refuse_tiff_with(format > SAMPLEFORMAT_VOID ? "complex samples"
                                              : std::to_string(bits) + "-bit samples");
}

bool Page::is_like(const Page& other) const {
  return height == other.height && width == other.width && samples == other.samples &&
         (samples == 1 || is_planar == other.is_planar) &&
         foveal::find_type(type()) == foveal::find_type(other.type());
}

std::vector<int64_t> Page::shape() const {
  if (samples == 1) return {height, width};
  if (is_planar) return {samples, height, width};
  return {height, width, samples};
}

Wanted Wanted::as_stored(const Page& page, std::optional<Marker> no_data) {
  Wanted wanted{std::vector<int>(page.samples), page.is_planar, no_data};
  std::iota(wanted.samples.begin(), wanted.samples.end(), 0);
  return wanted;
}

std::optional<uint64_t> run_of(const Tiff& tiff) {
  const Page page(tiff);
  if (page.compression != COMPRESSION_NONE || TIFFIsTiled(tiff.get()) != 0 ||
      (page.bits != 8 && page.bits != 16 && page.bits != 32 && page.bits != 64) ||
      page.photometric == PHOTOMETRIC_YCBCR ||
      tiff.field<uint16_t>(TIFFTAG_FILLORDER) != FILLORDER_MSB2LSB)
    return std::nullopt;
  const uint64_t start = TIFFGetStrileOffset(tiff.get(), 0);
  if (start == 0 || start + page.bytes() > tiff.file_size()) return std::nullopt;
  uint64_t next = start;
  for (uint32_t strip = 0, strips = TIFFNumberOfStrips(tiff.get()); strip < strips; ++strip) {
    const uint64_t bytes = TIFFGetStrileByteCount(tiff.get(), strip);
    if (bytes == 0 || TIFFGetStrileOffset(tiff.get(), strip) != next) return std::nullopt;
    next += bytes;
  }
  return next - start == page.bytes() ? std::optional(start) : std::nullopt;
}

void read_run(const Tiff& tiff, uint64_t start, foveal_dtype type, unsigned char* target,
              size_t bytes) {
  // In parts that are still in the cache when their bytes are swapped.
  constexpr size_t kPart = 1 << 20;
  for (size_t done = 0; done < bytes; done += kPart) {
    const size_t part = std::min(kPart, bytes - done);
    tiff.read_at(start + done, target + done, part);
    if (TIFFIsByteSwapped(tiff.get()) != 0) swap_bytes(target + done, part, type);
  }
}

std::optional<Marker> no_data_of(const Tiff& tiff) {
  std::string text = tiff.text(TIFFTAG_GDAL_NODATA);
  text.erase(text.find_last_not_of(' ') + 1);
  if (text.empty()) return std::nullopt;
  std::replace(text.begin(), text.end(), ',', '.');  // As GDAL once wrote it in some locales.
  char* end = nullptr;
  const Marker marker = std::strtold(text.c_str(), &end);
  if (*end != '\0') throw std::runtime_error("its GDAL_NODATA, \"" + text + "\", is not a number");
  return marker;
}

}  // namespace io
