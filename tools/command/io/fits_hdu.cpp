#include "tools/command/io/fits_hdu.h"

#include <fitsio.h>
#include <strings.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstring>

namespace io {
namespace {

[[noreturn]] void refuse_fits(const std::string& why) {
  throw std::runtime_error("corrupt or truncated FITS: " + why);
}

// cfitsio gets the file's bytes and never its name, in which it would look for URLs and filters.
// It lives in a process that ends with the file, so nothing is closed.
class Fits {
 public:
  explicit Fits(std::FILE* file) : file_size_(size_of(file)) {
    // Some programs leave the last block short, which cfitsio would not read.
    constexpr size_t kBlock = 2880;
    padded_size_ = (file_size_ + kBlock - 1) / kBlock * kBlock;
    memory_ = mmap(nullptr, padded_size_, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory_ == MAP_FAILED || mmap(memory_, file_size_, PROT_READ, MAP_PRIVATE | MAP_FIXED,
                                      fileno(file), 0) == MAP_FAILED)
      throw std::runtime_error(std::strerror(errno));
    int status = 0;
    check(fits_open_memfile(&handle_, "input", READONLY, &memory_, &padded_size_, 0, nullptr,
                            &status));
  }

  // False past the last one.
  bool go_to(int hdu) {
    int status = 0;
    if (fits_movabs_hdu(handle_, hdu + 1, &kind_, &status) == END_OF_FILE) return false;
    check(status);
    return true;
  }

  template <typename Value>
  std::optional<Value> keyword(const char* name, int type) const {
    Value value{};
    int status = 0;
    fits_read_key(handle_, type, name, &value, nullptr, &status);
    if (status == KEY_NO_EXIST || status == VALUE_UNDEFINED) return std::nullopt;
    if (status != 0) refuse_fits(std::string("its ") + name + " is not a number");
    return value;
  }

  // As in astropy, the first is PRIMARY unless it has another name.
  std::string name(int hdu) const {
    const std::string given = text("EXTNAME");
    return given.empty() && hdu == 0 ? "PRIMARY" : given;
  }

  // Absent for a table, or an HDU with no data.
  std::optional<FitsHeader> image(int hdu) const {
    if (kind_ != IMAGE_HDU) return std::nullopt;
    FitsHeader header{};
    header.hdu = hdu;
    std::array<LONGLONG, FOVEAL_MAX_RANK> sizes{};
    int status = 0;
    check(fits_get_img_paramll(handle_, sizes.size(), &header.bitpix, &header.rank, sizes.data(),
                               &status));
    require_rank(header.rank);
    std::reverse_copy(sizes.begin(), sizes.begin() + header.rank, header.sizes.begin());
    if (header.rank == 0 || std::count(sizes.begin(), sizes.begin() + header.rank, 0) > 0)
      return std::nullopt;
    header.is_compressed = fits_is_compressed_image(handle_, &status) != 0;
    header.scale = keyword<double>("BSCALE", TDOUBLE).value_or(1);
    header.zero = keyword<double>("BZERO", TDOUBLE).value_or(0);
    if (header.bitpix > 0) {
      auto blank = keyword<LONGLONG>("BLANK", TLONGLONG);
      if (!blank && header.is_compressed) blank = keyword<LONGLONG>("ZBLANK", TLONGLONG);
      header.has_blank = blank.has_value();
      header.blank = blank.value_or(0);
    }
    LONGLONG start = 0;
    check(fits_get_hduaddrll(handle_, nullptr, &start, nullptr, &status));
    header.data_start = start;
    return header;
  }

  Raster decompress(const FitsHeader& header) const {
    if (header.bitpix == LONGLONG_IMG)
      throw std::runtime_error("compressed FITS of 64-bit integers is not supported");
    if (text("ZCMPTYPE") == "NOCOMPRESS" && !column("UNCOMPRESSED_DATA"))
      throw std::runtime_error("FITS with tiles of NOCOMPRESS is not supported");
    require_tiles(header);
    int has_nan = 0;
    if (header.bitpix > 0 || !(column("ZSCALE") || keyword<double>("ZSCALE", TDOUBLE)))
      return read_tiles(header, nullptr, has_nan);
    return header.bitpix == FLOAT_IMG ? read_quantised<float>(header)
                                      : read_quantised<double>(header);
  }

 private:
  static void check(int status) {
    if (status == 0) return;
    std::array<char, FLEN_STATUS> words{};
    fits_get_errstatus(status, words.data());
    refuse_fits(status < FILE_NOT_OPENED ? "a tile cannot be decoded" : words.data());
  }

  std::string text(const char* name) const {
    std::array<char, FLEN_VALUE> value{};
    int status = 0;
    fits_read_key(handle_, TSTRING, name, value.data(), nullptr, &status);
    return value.data();
  }

  std::optional<int> column(std::string name) const {
    int number = 0;
    int status = 0;
    fits_get_colnum(handle_, CASEINSEN, name.data(), &number, &status);
    return status == 0 ? std::optional(number) : std::nullopt;
  }

  // They are a table's rows, whose bytes lie in its heap. cfitsio takes the memory that one claims.
  void require_tiles(const FitsHeader& header) const {
    const auto count = [&](const char* name) {
      return keyword<LONGLONG>(name, TLONGLONG).value_or(0);
    };
    const LONGLONG rows = count("NAXIS2");
    const LONGLONG heap = count("PCOUNT");
    if (static_cast<double>(rows) * count("NAXIS1") + header.data_start + heap > file_size_)
      refuse_fits("the file is cut short");
    for (const char* name : {"COMPRESSED_DATA", "GZIP_COMPRESSED_DATA", "UNCOMPRESSED_DATA"}) {
      const std::optional<int> number = column(name);
      for (LONGLONG row = 1; number && row <= rows; ++row) {
        LONGLONG length = 0;
        int status = 0;
        check(fits_read_descriptll(handle_, *number, row, &length, nullptr, &status));
        if (length < 0 || length > heap) refuse_fits("a tile is longer than all of them");
      }
    }
  }

  Raster read_tiles(const FitsHeader& header, void* for_null, int& has_null) const {
    Raster values(header.stored_type(), header.shape());
    const std::map<int, int> types{{BYTE_IMG, TBYTE},
                                   {SHORT_IMG, TSHORT},
                                   {LONG_IMG, TINT},
                                   {FLOAT_IMG, TFLOAT},
                                   {DOUBLE_IMG, TDOUBLE}};
    // Only as a box does it read more than three axes. They go fastest first.
    using Index = long;  // NOLINT(google-runtime-int): cfitsio's.
    std::vector<Index> ones(header.rank, 1);
    std::vector<Index> last(values.shape.rbegin(), values.shape.rend());
    int status = 0;
    fits_set_bscale(handle_, 1, 0, &status);
    check(fits_read_subset(handle_, types.at(header.bitpix), ones.data(), last.data(), ones.data(),
                           for_null, values.bytes.data(), &has_null, &status));
    return values;
  }

  // An integer marks NaN. Asked for those, cfitsio also gives NaN for an infinity.
  template <typename Real>
  Raster read_quantised(const FitsHeader& header) const {
    Real nan = NAN;
    int has_nan = 0;
    Raster values = read_tiles(header, &nan, has_nan);
    if (has_nan == 0) return values;
    const Raster plain = read_tiles(header, nullptr, has_nan);
    std::transform(
        plain.as<Real>(), plain.as<Real>() + plain.size(), values.as<Real>(), values.as<Real>(),
        [](Real unmarked, Real marked) { return std::isinf(unmarked) ? unmarked : marked; });
    return values;
  }

  size_t file_size_, padded_size_;
  void* memory_;
  fitsfile* handle_ = nullptr;
  int kind_ = IMAGE_HDU;
};

FitsHeader find_image(Fits& fits, const std::string& choice) {
  const std::optional<int64_t> number = whole_number(choice);
  std::string passed;
  for (int hdu = 0; fits.go_to(hdu); ++hdu) {
    const std::string name = fits.name(hdu);
    passed += (hdu > 0 ? ", " : "") + std::to_string(hdu) + (name.empty() ? "" : " " + name);
    const bool is_chosen = number ? *number == hdu : strcasecmp(choice.c_str(), name.c_str()) == 0;
    if (!choice.empty() && !is_chosen) continue;
    if (const std::optional<FitsHeader> header = fits.image(hdu)) return *header;
    if (!choice.empty()) throw std::runtime_error("its HDU " + choice + " holds no image");
  }
  throw std::runtime_error((choice.empty() ? "it has no image" : "it has no HDU " + choice) +
                           "; the HDUs of this FITS file are " + passed);
}

}  // namespace

std::vector<int64_t> FitsHeader::shape() const {
  require_rank(rank);
  std::vector<int64_t> shape(sizes.begin(), sizes.begin() + rank);
  if (rank == 0 || *std::min_element(shape.begin(), shape.end()) < 1)
    refuse_fits("its shape is " + shape_text(shape));
  return shape;
}

foveal_dtype FitsHeader::stored_type() const {
  if (bitpix == 8) return kUint8;
  if (bitpix == 16 || bitpix == 32 || bitpix == 64)
    return {FOVEAL_INT, static_cast<uint8_t>(bitpix), 1};
  if (bitpix == -32 || bitpix == -64) return {FOVEAL_FLOAT, static_cast<uint8_t>(-bitpix), 1};
  refuse_fits("its BITPIX is " + std::to_string(bitpix));
}

void send_fits_image(std::FILE* file, const ReadOptions& options, const ChildProcess::Send& send) {
  Fits fits(file);
  const FitsHeader header = find_image(fits, options.hdu);
  require_within_limit(header.shape(), options);
  send(&header, sizeof header);
  if (!header.is_compressed) return;
  const Raster values = fits.decompress(header);
  send(values.bytes.data(), values.bytes.size());
}

}  // namespace io
