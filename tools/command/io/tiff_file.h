// An open TIFF file, with libtiff's complaints as exceptions.
#pragma once

#include <tiffio.h>

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "tools/command/io/files.h"

namespace io {

// GeoTIFF's: the pixel scale, the tie points, the transformation and the keys' numbers.
constexpr std::array<uint32_t, 4> kGeoNumberTags{33550, 33922, 34264, 34736};
constexpr uint32_t kGeoKeysTag = 34735;
constexpr uint32_t kGeoTextTag = 34737;

class Tiff {
 public:
  Tiff(const std::string& path, const char* mode);

  TIFF* get() const { return handle_.get(); }

  // Also throws if libtiff went on after it lost data.
  void check(bool succeeded) const;

  template <typename Value>
  Value field(uint32_t tag, Value fallback = {}) const {
    TIFFGetFieldDefaulted(get(), tag, &fallback);
    return fallback;
  }

  // Of a tag that libtiff may not know. Empty if it is absent, or of another type.
  template <typename Value>
  std::vector<Value> array(uint32_t tag, TIFFDataType type) const {
    const auto [values, count] = find_array(tag, type);
    return {static_cast<const Value*>(values), static_cast<const Value*>(values) + count};
  }
  std::string text(uint32_t tag) const;

  // The bytes of the last entry with that tag, for those that libtiff drops. Empty if it has none.
  std::string raw_entry(uint16_t tag) const;

  // Where the current directory and those after it start. libtiff takes a cut link for the end.
  std::vector<uint64_t> directory_offsets() const;

  // Makes the directory at `offset` the current one.
  void go_to(uint64_t offset) const;

  uint64_t file_size() const { return TIFFGetSizeProc(get())(TIFFClientdata(get())); }
  void read_at(uint64_t offset, unsigned char* target, size_t bytes) const;

 private:
  // A directory is a count, its entries and a link. An entry is a tag, a type, a count, and the
  // values or their offset.
  size_t word_bytes() const { return TIFFIsBigTIFF(get()) != 0 ? 8 : 4; }
  size_t count_bytes() const { return TIFFIsBigTIFF(get()) != 0 ? 8 : 2; }
  size_t entry_bytes() const { return 4 + 2 * word_bytes(); }
  uint64_t number_at(uint64_t offset, size_t bytes) const;
  uint64_t number_in(const unsigned char* bytes, size_t count) const;
  std::pair<const void*, size_t> find_array(uint32_t tag, TIFFDataType type) const;

  std::unique_ptr<TIFF, decltype(&TIFFClose)> handle_{nullptr, TIFFClose};
  bool is_reading_;
};

}  // namespace io
