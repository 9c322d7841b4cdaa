// Fuzzes the choice of a format, the .npy reader, EXIF, and our use of libpng and libjpeg.
#include <netinet/in.h>
#include <zlib.h>

#include <cstring>

#include "tests/fuzz/reading.h"

namespace {

// A chunk is a length, a type, its contents and a checksum of the last two.
void repair_png_checksums(uint8_t* data, size_t size) {
  for (size_t at = 8; at + 12 <= size;) {
    uint32_t word = 0;
    std::memcpy(&word, data + at, sizeof word);
    const size_t length = ntohl(word);
    if (length > size - at - 12) return;
    word = htonl(crc32(0, data + at + 4, length + 4));
    std::memcpy(data + at + 8 + length, &word, sizeof word);
    at += length + 12;
  }
}

}  // namespace

// Without it, hardly any changed PNG would get past libpng to our code.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most,
                                          unsigned /*seed*/) {
  size = LLVMFuzzerMutate(data, size, most);
  if (size > 4 && std::memcmp(data, "\x89PNG", 4) == 0) repair_png_checksums(data, size);
  return size;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fuzz::read_as_file(io::read_image, data, size);
  return 0;
}
