#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdarg>

#include "tools/command/io/formats.h"

namespace io {
namespace {

thread_local std::array<char, 512> last_error{};

using Tiff = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

Tiff open_tiff(const std::string& path, const char* mode) {
  TIFFSetWarningHandler(nullptr);
  TIFFSetErrorHandler([](const char* /*module*/, const char* format, va_list arguments) {
    std::vsnprintf(last_error.data(), last_error.size(), format, arguments);
  });
  last_error.front() = '\0';
  return {TIFFOpen(path.c_str(), mode), TIFFClose};
}

void check(bool succeeded, const char* what) {
  if (!succeeded) throw std::runtime_error(std::string(what) + ": " + last_error.data());
}

template <typename Value>
Value field(const Tiff& tiff, uint32_t tag, Value fallback = 0) {
  TIFFGetFieldDefaulted(tiff.get(), tag, &fallback);
  return fallback;
}

foveal_dtype sample_type(const Tiff& tiff) {
  const auto bits = field<uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE);
  const auto format = field<uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT);
  const bool whole_bytes = bits == 8 || bits == 16 || bits == 32 || bits == 64;
  if (!whole_bytes || format < SAMPLEFORMAT_UINT || format > SAMPLEFORMAT_IEEEFP) {
    throw std::runtime_error("TIFF samples of " + std::to_string(bits) + " bits in format " +
                             std::to_string(format) + " are not supported");
  }
  const std::array<uint8_t, 3> codes{FOVEAL_UINT, FOVEAL_INT, FOVEAL_FLOAT};
  return {codes.at(format - SAMPLEFORMAT_UINT), static_cast<uint8_t>(bits), 1};
}

// Without alpha and other extra samples.
int colour_channels(const Tiff& tiff) {
  const auto photometric = field<uint16_t>(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  const auto samples = field<uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL);
  if (photometric == PHOTOMETRIC_RGB && samples >= 3) return 3;
  if (photometric == PHOTOMETRIC_MINISBLACK && samples == 1) return 1;
  throw std::runtime_error("only black-is-zero grey and RGB TIFF is supported, not photometric " +
                           std::to_string(photometric) + " with " + std::to_string(samples) +
                           " samples");
}

}  // namespace

Raster read_tiff(const std::string& path) {
  const Tiff tiff = open_tiff(path, "r");
  check(tiff != nullptr, "corrupt TIFF");
  if (TIFFLastDirectory(tiff.get()) == 0)
    throw std::runtime_error("multi-page TIFF is not supported");
  const int64_t width = field<uint32_t>(tiff, TIFFTAG_IMAGEWIDTH);
  const int64_t height = field<uint32_t>(tiff, TIFFTAG_IMAGELENGTH);
  const int channels = colour_channels(tiff);
  Raster raster = Raster::picture(sample_type(tiff), height, width, channels);

  // A strip is a tile as wide as the image, and a planar file has a set of tiles per channel.
  const bool tiled = TIFFIsTiled(tiff.get()) != 0;
  const bool planar = field<uint16_t>(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const int64_t across = tiled ? field<uint32_t>(tiff, TIFFTAG_TILEWIDTH) : width;
  const int64_t down = tiled
                           ? field<uint32_t>(tiff, TIFFTAG_TILELENGTH)
                           : std::min<int64_t>(field<uint32_t>(tiff, TIFFTAG_ROWSPERSTRIP), height);
  check(across > 0 && down > 0, "corrupt TIFF: it has no pixels");
  Raster tile(raster.dtype,
              {down, across, planar ? 1 : field<uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL)});
  const int64_t sample = raster.dtype.bits / 8;
  const auto read_tile = [&](int64_t top, int64_t left, int plane) {
    const auto size = static_cast<tmsize_t>(tile.bytes.size());
    const tmsize_t read =
        tiled ? TIFFReadEncodedTile(tiff.get(), TIFFComputeTile(tiff.get(), left, top, 0, plane),
                                    tile.bytes.data(), size)
              : TIFFReadEncodedStrip(tiff.get(), TIFFComputeStrip(tiff.get(), top, plane),
                                     tile.bytes.data(), size);
    const int64_t rows = std::min(down, height - top);
    check(read >= rows * static_cast<int64_t>(tile.row_bytes()), "corrupt TIFF");
    for (int64_t y = 0; y < rows; ++y) {
      for (int64_t x = 0; x < std::min(across, width - left); ++x) {
        std::copy_n(tile.row(y) + x * tile.shape[2] * sample, (planar ? 1 : channels) * sample,
                    raster.row(top + y) + ((left + x) * channels + plane) * sample);
      }
    }
  };
  for (int plane = 0; plane < (planar ? channels : 1); ++plane) {
    for (int64_t top = 0; top < height; top += down) {
      for (int64_t left = 0; left < width; left += across) read_tile(top, left, plane);
    }
  }
  return raster;
}

void write_tiff(const std::string& path, const Raster& raster) {
  const Tiff tiff = open_tiff(path, raster.bytes.size() > INT32_MAX ? "w8" : "w");
  check(tiff != nullptr, "TIFF");
  const int64_t width = raster.shape.back();
  const int64_t height = raster.shape[raster.shape.size() - 2];
  std::vector<int32_t> row(width);  // libtiff may change what it is given.
  for (const auto* next = raster.as<int32_t>(); next != raster.as<int32_t>() + raster.size();) {
    TIFFSetField(tiff.get(), TIFFTAG_IMAGELENGTH, static_cast<uint32_t>(height));
    TIFFSetField(tiff.get(), TIFFTAG_IMAGEWIDTH, static_cast<uint32_t>(width));
    TIFFSetField(tiff.get(), TIFFTAG_BITSPERSAMPLE, 32);
    TIFFSetField(tiff.get(), TIFFTAG_SAMPLESPERPIXEL, 1);
    TIFFSetField(tiff.get(), TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_INT);
    TIFFSetField(tiff.get(), TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff.get(), TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    TIFFSetField(tiff.get(), TIFFTAG_ROWSPERSTRIP, 64);
    for (int64_t y = 0; y < height; ++y, next += width) {
      std::copy_n(next, width, row.begin());
      check(TIFFWriteScanline(tiff.get(), row.data(), y) == 1, "TIFF");
    }
    check(TIFFWriteDirectory(tiff.get()) == 1, "TIFF");
  }
  check(TIFFFlush(tiff.get()) == 1, "TIFF");
}

}  // namespace io
