// Fuzzes the reading of TIFF pages, strips and tiles.
#include "tests/fuzz/reading.h"
#include "tools/command/io/formats.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fuzz::read_as_file(io::read_tiff, data, size);
  return 0;
}
