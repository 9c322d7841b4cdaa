// GPU code as tools/kernels/packing.py packs it. nvcc compresses each architecture's code alone,
// to twice the size, and its better method needs a later driver.
#pragma once

#include <array>
#include <cstdint>

namespace foveal::cuda {

// A .lzma stream follows it.
struct PackedHeader {
  static constexpr std::array<char, 8> kMark{'f', 'v', 'l', '.', 'l', 'z', 'm', 'a'};
  std::array<char, 8> mark;
  uint64_t packed_bytes, plain_bytes;
};

// Gives liblzma's status. The build links it with liblzma, and leaves no other symbol global.
extern "C" int fvl_unpack(const uint8_t* packed, uint64_t packed_bytes, uint8_t* plain,
                          uint64_t plain_bytes);

}  // namespace foveal::cuda
