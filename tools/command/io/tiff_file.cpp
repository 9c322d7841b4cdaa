#include "tools/command/io/tiff_file.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstring>
#include <set>
#include <stdexcept>
#include <string_view>

namespace io {
namespace {

thread_local std::array<char, 512> first_complaint{};
thread_local bool lost_data = false;

// For a tag beyond the file's end, and for strips or pixels that it made up, libtiff only
// complains.
bool means_lost_data(std::string_view module, std::string_view format) {
  return format.find("IO error") != std::string_view::npos || module == "JPEGLib" ||
         module.substr(0, 10) == "Fax3Decode" || module == "Fax4Decode" ||
         module == "PackBitsDecode" || module == "TIFFFetchStripThing";
}

void note_error(const char* module, const char* format, va_list arguments) {
  lost_data = lost_data || means_lost_data(module != nullptr ? module : "", format);
  if (first_complaint.front() == '\0')
    std::vsnprintf(first_complaint.data(), first_complaint.size(), format, arguments);
}

void note_warning(const char* module, const char* format, va_list arguments) {
  if (means_lost_data(module != nullptr ? module : "", format))
    note_error(module, format, arguments);
}

}  // namespace

Tiff::Tiff(const std::string& path, const char* mode) : is_reading_(*mode == 'r') {
  TIFFSetWarningHandler(note_warning);
  TIFFSetErrorHandler(note_error);
  first_complaint.front() = '\0';
  lost_data = false;
  errno = 0;
  handle_.reset(TIFFOpen(path.c_str(), mode));
  check(handle_ != nullptr);
}

void Tiff::check(bool succeeded) const {
  if (succeeded && !lost_data) {
    first_complaint.front() = '\0';
    return;
  }
  if (!is_reading_)
    throw std::runtime_error(errno != 0 ? std::strerror(errno) : first_complaint.data());
  throw std::runtime_error(std::string("corrupt or truncated TIFF") +
                           (first_complaint.front() != '\0' ? ": " : "") + first_complaint.data());
}

std::pair<const void*, size_t> Tiff::find_array(uint32_t tag, TIFFDataType type) const {
  const TIFFField* field = TIFFFindField(get(), tag, TIFF_ANY);
  if (field == nullptr || TIFFFieldDataType(field) != type) return {};
  const char* values = nullptr;
  uint32_t count = 0;
  uint16_t short_count = 0;
  if (TIFFFieldPassCount(field) == 0) {
    if (type == TIFF_ASCII && TIFFGetField(get(), tag, &values) == 1) count = std::strlen(values);
  } else if (TIFFFieldReadCount(field) == TIFF_VARIABLE2) {
    TIFFGetField(get(), tag, &count, &values);
  } else {
    TIFFGetField(get(), tag, &short_count, &values);
  }
  return {values, values == nullptr ? 0 : count + short_count};
}

std::string Tiff::text(uint32_t tag) const {
  const std::vector<char> letters = array<char>(tag, TIFF_ASCII);
  return {letters.begin(), std::find(letters.begin(), letters.end(), '\0')};
}

uint64_t Tiff::number_in(const unsigned char* bytes, size_t count) const {
  uint64_t value = 0;
  for (size_t i = 0; i < count; ++i)
    value = value << 8 | bytes[TIFFIsBigEndian(get()) != 0 ? i : count - 1 - i];
  return value;
}

uint64_t Tiff::number_at(uint64_t offset, size_t bytes) const {
  std::array<unsigned char, 8> stored{};
  read_at(offset, stored.data(), bytes);
  return number_in(stored.data(), bytes);
}

std::vector<uint64_t> Tiff::directory_offsets() const {
  // Those of a stack often lie together, and one read then serves many.
  std::array<unsigned char, 4096> window{};
  uint64_t start = 0;
  uint64_t end = 0;
  const uint64_t size = file_size();
  const auto number = [&](uint64_t offset, size_t bytes) {
    check(offset < size && bytes <= size - offset);
    if (offset < start || offset + bytes > end) {
      start = offset;
      end = std::min(start + window.size(), size);
      read_at(start, window.data(), end - start);
    }
    return number_in(&window[offset - start], bytes);
  };
  std::vector<uint64_t> offsets;
  std::set<uint64_t> reached_backwards;
  for (uint64_t next = TIFFCurrentDirOffset(get()); next != 0;) {
    offsets.push_back(next);
    next = number(next + count_bytes() + number(next, count_bytes()) * entry_bytes(), word_bytes());
    if (next <= offsets.back() && !reached_backwards.insert(next).second)
      throw std::runtime_error("corrupt TIFF: its pages form a loop");
  }
  return offsets;
}

std::string Tiff::raw_entry(uint16_t tag) const {
  const size_t word = word_bytes();
  const uint64_t start = TIFFCurrentDirOffset(get());
  // libtiff has read this directory, and takes none that is long.
  Bytes entries(number_at(start, count_bytes()) * entry_bytes());
  read_at(start + count_bytes(), entries.data(), entries.size());
  for (const unsigned char* entry = entries.end(); entry != entries.begin();) {
    entry -= entry_bytes();
    if (number_in(entry, 2) != tag) continue;
    const uint64_t values = number_in(entry + 4, word);
    check(values <= file_size());
    const size_t bytes = values * TIFFDataWidth(static_cast<TIFFDataType>(
                                      std::min<uint64_t>(number_in(entry + 2, 2), TIFF_IFD8)));
    if (bytes <= word) return {entry + 4 + word, entry + 4 + word + bytes};
    std::string text(bytes, '\0');
    read_at(number_in(entry + 4 + word, word), reinterpret_cast<unsigned char*>(text.data()),
            bytes);
    return text;
  }
  return "";
}

void Tiff::go_to(uint64_t offset) const {
  if (TIFFCurrentDirOffset(get()) != offset) check(TIFFSetSubDirectory(get(), offset) == 1);
}

void Tiff::read_at(uint64_t offset, unsigned char* target, size_t bytes) const {
  while (bytes > 0) {
    const ssize_t got = pread(TIFFFileno(get()), target, bytes, static_cast<off_t>(offset));
    check(got > 0);
    offset += got;
    target += got;
    bytes -= got;
  }
}

}  // namespace io
