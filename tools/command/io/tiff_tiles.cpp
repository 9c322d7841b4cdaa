// Decodes the strips or tiles of a page.
#include <zlib.h>

#include <array>
#include <cstring>

#include "tools/command/io/formats.h"
#include "tools/command/io/tiff_page.h"

namespace io {
namespace {

// Sample `index` of a row whose samples are packed, highest bit first.
uint16_t unpack(const unsigned char* row, int64_t index, int bits) {
  uint16_t value = 0;
  for (int64_t bit = index * bits; bit < (index + 1) * bits; ++bit)
    value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
  return value;
}

void inflate_to_the_end(const Tiff& tiff, uint32_t tile) {
  const uint64_t bytes = TIFFGetStrileByteCount(tiff.get(), tile);
  tiff.check(bytes <= tiff.file_size());
  Bytes stored(bytes);
  tiff.read_at(TIFFGetStrileOffset(tiff.get(), tile), stored.data(), bytes);
  if (tiff.field<uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB)
    TIFFReverseBits(stored.data(), static_cast<tmsize_t>(bytes));
  z_stream stream{};
  stream.next_in = stored.data();
  std::array<unsigned char, 1 << 16> discarded;
  int status = inflateInit(&stream);
  while (status == Z_OK) {
    stream.avail_in = std::min<size_t>(stored.size() - stream.total_in, UINT32_MAX);
    stream.next_out = discarded.data();
    stream.avail_out = discarded.size();
    status = inflate(&stream, Z_NO_FLUSH);
  }
  inflateEnd(&stream);
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  if (status != Z_STREAM_END)
    throw std::runtime_error("corrupt TIFF: its pixels fail their checksum");
}

// libtiff stops inflating once a tile is full, and so can miss the checksum of a damaged one.
// Unless it has undone a predictor or a byte order, what it gave is what that sum is of.
void verify_deflate(const Tiff& tiff, uint32_t tile, const unsigned char* decoded, size_t bytes) {
  std::array<unsigned char, 4> last{};
  tiff.read_at(TIFFGetStrileOffset(tiff.get(), tile) + TIFFGetStrileByteCount(tiff.get(), tile) - 4,
               last.data(), last.size());
  const uLong sum = uLong{last[0]} << 24 | last[1] << 16 | last[2] << 8 | last[3];
  if (adler32_z(1, decoded, bytes) != sum) inflate_to_the_end(tiff, tile);
}

// One element that is missing, or zero.
Raster absent_element(foveal_dtype type, std::optional<Marker> no_data) {
  Raster element(type, {});
  if (!no_data) return element;
  if (element.has_type(kFloat16)) {
    constexpr uint16_t kNan = 0x7e00;
    std::memcpy(element.bytes.data(), &kNan, sizeof kNan);
    return element;
  }
  element.with_elements([&](const auto* zero) {
    using Element = std::decay_t<decltype(*zero)>;
    *element.as<Element>() = as_element<Element>(*no_data).value_or(Element{});
  });
  return element;
}

void prepare_codec(const Tiff& tiff, const Page& page) {
  if (TIFFIsCODECConfigured(page.compression) == 0) {
    const TIFFCodec* codec = TIFFFindCODEC(page.compression);
    refuse_tiff_with("compression " +
                     (codec != nullptr ? codec->name : std::to_string(page.compression)));
  }
  if (page.compression == COMPRESSION_PACKBITS || page.compression == COMPRESSION_LERC) {
    // tifffile can write one, and libtiff would give the differences for the values.
    const std::string predictor = tiff.raw_entry(TIFFTAG_PREDICTOR);
    if (predictor.find_first_of("\2\3") != std::string::npos)
      refuse_tiff_with("a predictor for PackBits or LERC");
  }
  if (page.photometric != PHOTOMETRIC_YCBCR) return;
  if (page.compression != COMPRESSION_JPEG || page.is_planar)
    refuse_tiff_with("YCbCr that is planar or not JPEG");
  tiff.check(TIFFSetField(tiff.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB) == 1);
}

// A strip is a tile as wide as the image, and a planar file has a set of tiles per sample.
class Tiles {
 public:
  Tiles(const Tiff& tiff, const Wanted& wanted, const ReadOptions& options)
      : tiff_(tiff),
        wanted_(wanted),
        page_(tiff),
        is_tiled_(TIFFIsTiled(tiff.get()) != 0),
        across_(is_tiled_ ? tiff.field<uint32_t>(TIFFTAG_TILEWIDTH) : page_.width),
        down_(is_tiled_
                  ? tiff.field<uint32_t>(TIFFTAG_TILELENGTH)
                  : std::min<int64_t>(tiff.field<uint32_t>(TIFFTAG_ROWSPERSTRIP), page_.height)),
        interleaved_(page_.is_planar ? 1 : page_.samples),
        element_(page_.type().bits / 8),
        step_(wanted.is_planar ? 1 : wanted.samples.size()) {
    prepare_codec(tiff, page_);
    tiff.check(across_ > 0 && down_ > 0);
    // A tile holds alpha too, and may be larger than a small image.
    constexpr int64_t kOrdinaryTile = 1 << 22;
    require_within_limit({down_, across_, std::max<int64_t>(interleaved_ - 1, 1)},
                         ReadOptions::up_to(std::max(options.max_elements, kOrdinaryTile)));
    row_bytes_ = (across_ * interleaved_ * page_.bits + 7) / 8;
  }

  void read(unsigned char* target) {
    for (size_t plane = 0; plane < (page_.is_planar ? wanted_.samples.size() : 1); ++plane) {
      unsigned char* start =
          target + plane * (wanted_.is_planar ? page_.height * page_.width : 1) * element_;
      for (int64_t top = 0; top < page_.height; top += down_) {
        for (int64_t left = 0; left < page_.width; left += across_) {
          read_tile(top, left, page_.is_planar ? wanted_.samples[plane] : 0,
                    start + (top * page_.width + left) * step_ * element_);
        }
      }
    }
  }

 private:
  int64_t kept() const { return page_.is_planar ? 1 : step_; }
  bool are_rows_as_wanted() const {
    return page_.bits == 8 * element_ && interleaved_ == step_ && kept() == step_;
  }

  void read_tile(int64_t top, int64_t left, int sample, unsigned char* to) {
    const uint32_t index = is_tiled_ ? TIFFComputeTile(tiff_.get(), left, top, 0, sample)
                                     : TIFFComputeStrip(tiff_.get(), top, sample);
    const int64_t rows = std::min(down_, page_.height - top);
    const int64_t pixels = std::min(across_, page_.width - left);
    const int64_t pitch = page_.width * step_ * element_;
    int failed = 0;
    const bool is_sparse = TIFFGetStrileByteCountWithErr(tiff_.get(), index, &failed) == 0;
    tiff_.check(failed == 0);
    if (is_sparse) {
      const Raster absent = absent_element(page_.type(), wanted_.no_data);
      for (int64_t y = 0; y < rows; ++y) {
        for (int64_t i = 0; i < pixels * kept(); ++i)
          std::copy_n(absent.bytes.data(), element_,
                      to + y * pitch + i * step_ / kept() * element_);
      }
    } else if (!is_tiled_ && are_rows_as_wanted()) {
      decode(index, to, rows * row_bytes_);
    } else {
      if (tile_.empty()) tile_ = Bytes(down_ * row_bytes_);
      decode(index, tile_.data(), (is_tiled_ ? down_ : rows) * row_bytes_);
      for (int64_t y = 0; y < rows; ++y) copy_row(&tile_[y * row_bytes_], to + y * pitch, pixels);
    }
  }

  void decode(uint32_t index, unsigned char* to, int64_t bytes) const {
    // libtiff would go on into whatever follows.
    if (page_.compression == COMPRESSION_NONE &&
        TIFFGetStrileByteCount(tiff_.get(), index) < static_cast<uint64_t>(bytes))
      throw std::runtime_error(
          "corrupt or truncated TIFF: a page has fewer pixels than its size needs");
    const auto read_encoded = is_tiled_ ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    tiff_.check(read_encoded(tiff_.get(), index, to, bytes) == bytes);
    if (page_.compression == COMPRESSION_ADOBE_DEFLATE || page_.compression == COMPRESSION_DEFLATE)
      verify_deflate(tiff_, index, to, bytes);
  }

  void copy_row(const unsigned char* from, unsigned char* to, int64_t pixels) const {
    if (are_rows_as_wanted()) {
      std::copy_n(from, pixels * step_ * element_, to);
      return;
    }
    for (int64_t x = 0; x < pixels; ++x, to += step_ * element_) {
      for (int64_t c = 0; c < kept(); ++c) {
        const int64_t index = page_.is_planar ? x : x * interleaved_ + wanted_.samples[c];
        if (page_.bits == 8 * element_) {
          std::copy_n(from + index * element_, element_, to + c * element_);
        } else {
          const uint16_t value = unpack(from, index, page_.bits);
          std::memcpy(to + c * element_, &value, element_ == 1 ? 1 : 2);
        }
      }
    }
  }

  const Tiff& tiff_;
  const Wanted& wanted_;
  Page page_;
  bool is_tiled_;
  int64_t across_, down_, interleaved_, element_;
  int64_t step_;  // Elements from one pixel of the target to the next.
  int64_t row_bytes_ = 0;
  Bytes tile_;
};

}  // namespace

void read_samples(const Tiff& tiff, const Wanted& wanted, const ReadOptions& options,
                  unsigned char* target) {
  const Page page(tiff);
  const bool is_as_stored = static_cast<int>(wanted.samples.size()) == page.samples &&
                            (page.samples == 1 || wanted.is_planar == page.is_planar);
  if (const std::optional<uint64_t> start = is_as_stored ? run_of(tiff) : std::nullopt)
    return read_run(tiff, *start, page.type(), target, byte_count(page.type(), page.shape()));
  Tiles(tiff, wanted, options).read(target);
}

}  // namespace io
