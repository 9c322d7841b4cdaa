// Reads a FITS image, with the values that astropy gives.
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>

#include "tools/command/io/fits_hdu.h"

namespace io {
namespace {

void read_uncompressed(std::FILE* file, const FitsHeader& header, Raster& values) {
  // In parts that are still in the cache when their bytes are swapped.
  constexpr size_t kPart = 1 << 18;
  const bool has_start = std::fseek(file, header.data_start, SEEK_SET) == 0;
  for (size_t done = 0; done < values.bytes.size(); done += kPart) {
    const size_t bytes = std::min(kPart, values.bytes.size() - done);
    if (!has_start || std::fread(&values.bytes[done], 1, bytes, file) != bytes) {
      throw std::runtime_error("corrupt or truncated FITS: the file is too short for its shape " +
                               shape_text(values.shape));
    }
    swap_bytes(&values.bytes[done], bytes, values.dtype);
  }
}

// FITS stores int8 and the wider unsigned types as the other kind, moved by half their range.
bool has_other_sign(const FitsHeader& header) {
  return header.bitpix > 0 && header.scale == 1 &&
         header.zero == (header.bitpix == 8 ? -128 : std::ldexp(1.0, header.bitpix - 1));
}

void change_sign(Raster& values) {
  const size_t element = values.dtype.bits / 8;
  unsigned char* bytes = values.bytes.data();
  for (size_t top = element - 1, end = values.bytes.size(); top < end; top += element)
    bytes[top] ^= 0x80;
  values.dtype.code = values.dtype.code == FOVEAL_INT ? FOVEAL_UINT : FOVEAL_INT;
}

// In two passes, so that each step rounds.
template <typename Real>
void rescale(Raster& values, Real scale, Real zero) {
  std::for_each_n(values.as<Real>(), values.size(), [=](Real& value) { value *= scale; });
  std::for_each_n(values.as<Real>(), values.size(), [=](Real& value) { value += zero; });
}

Raster physical_values(Raster values, FitsHeader header, ReadOptions options) {
  Marker blank = header.blank;
  if (has_other_sign(header)) {
    change_sign(values);
    blank += std::exchange(header.zero, 0);
  }
  const bool is_scaled = header.scale != 1 || header.zero != 0;
  options.wants_classes = options.wants_classes && !is_scaled;
  if (header.has_blank) values = without_marker(std::move(values), blank, options);
  if (!is_scaled) return values;
  values = as_reals(std::move(values));
  if (values.has_type(kFloat32)) {
    rescale<float>(values, header.scale, header.zero);
  } else {
    rescale<double>(values, header.scale, header.zero);
  }
  return values;
}

}  // namespace

Image read_fits(std::FILE* file, const ReadOptions& options) {
  // cfitsio trusts the sizes in a compressed tile, and some in a header.
  ChildProcess cfitsio([&](const auto& send) { send_fits_image(file, options, send); },
                       "corrupt FITS: cfitsio cannot decode it");
  FitsHeader header{};
  cfitsio.receive(&header, sizeof header);
  require_within_limit(header.shape(), options);
  Raster values(header.stored_type(), header.shape());
  if (header.is_compressed) {
    cfitsio.receive(values.bytes.data(), values.bytes.size());
  } else {
    read_uncompressed(file, header, values);
  }
  return {physical_values(std::move(values), header, options), plane_axes(header.rank),
          "FITS, HDU " + std::to_string(header.hdu)};
}

Image read_gzipped_fits(const std::string& path, const ReadOptions& options) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> packed(gzopen(path.c_str(), "rb"), gzclose);
  const File unpacked(std::tmpfile());
  if (!packed || !unpacked) throw std::runtime_error(std::strerror(errno));
  constexpr int64_t kRoomForHeaders = 1 << 24;
  const int64_t most = 8 * options.max_elements + kRoomForHeaders;
  std::vector<char> part(1 << 18);
  int64_t total = 0;
  for (int bytes = 0; (bytes = gzread(packed.get(), part.data(), part.size())) > 0;
       total += bytes) {
    if (total == 0 &&
        std::string_view(part.data(), bytes).substr(0, kFitsStart.size()) != kFitsStart)
      throw std::runtime_error("it is gzipped, but not FITS; unpack it first");
    if (total > most) throw std::runtime_error("it unpacks to more than --max-elements allows");
    if (std::fwrite(part.data(), bytes, 1, unpacked.get()) != 1 || std::fflush(unpacked.get()) != 0)
      throw std::runtime_error(std::string("cannot unpack it in /tmp: ") + std::strerror(errno));
  }
  int status = Z_OK;
  gzerror(packed.get(), &status);
  if (status != Z_OK || total == 0) throw std::runtime_error("corrupt or truncated gzipped FITS");
  return read_fits(unpacked.get(), options);
}

}  // namespace io
