// Fuzzes the reading of TIFF pages, strips and tiles, and of what describes them.
#include <array>
#include <cstring>
#include <random>

#include "tests/fuzz/reading.h"
#include "tools/command/io/formats.h"

namespace {

struct Entry {
  uint16_t tag, type;
  uint32_t count, value;
};

// Those that the reader takes as one number.
constexpr std::array<uint16_t, 21> kTags{254, 256, 257, 258, 259, 262, 266, 273, 274, 279,  296,
                                         325, 330, 277, 278, 284, 322, 323, 338, 339, 32997};

// Of the first directory of a little-endian file. False if it has none.
bool change_an_entry(uint8_t* data, size_t size, std::mt19937& random) {
  if (size < 8 || std::memcmp(data, "II*", 4) != 0) return false;
  uint32_t directory = 0;
  std::memcpy(&directory, data + 4, sizeof directory);
  if (directory >= size || data[directory] == 0) return false;
  const size_t at = size_t{directory} + 2 + random() % data[directory] * sizeof(Entry);
  if (at + sizeof(Entry) > size) return false;
  Entry entry{};
  std::memcpy(&entry, data + at, sizeof entry);
  constexpr uint16_t kLongType = 4;
  const uint32_t power = 1U << random() % 32;
  const uint32_t value = random() % 4 == 0 ? power - random() % 2 : random() % (4 << random() % 5);
  entry = {random() % 3 == 0 ? kTags[random() % kTags.size()] : entry.tag, kLongType, 1, value};
  std::memcpy(data + at, &entry, sizeof entry);
  return true;
}

// Most digits are those of a description. False if it meets none.
bool change_a_digit(uint8_t* data, size_t size, std::mt19937& random) {
  if (size == 0) return false;
  uint8_t* digit = std::find_if(data + random() % size, data + size, isdigit);
  if (digit == data + size) return false;
  *digit = '0' + random() % 10;
  return true;
}

}  // namespace

// libtiff gives no coverage to steer by, and few changes of bytes leave a file that it opens.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  std::mt19937 random(seed);
  if (random() % 5 == 0 && change_a_digit(data, size, random)) return size;
  if (random() % 2 == 0 && change_an_entry(data, size, random)) return size;
  return LLVMFuzzerMutate(data, size, most);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fuzz::read_as_file(io::read_tiff, data, size);
  return 0;
}
