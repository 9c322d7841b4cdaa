// An archive of GPU code, as tools/kernels/packing.py writes it. nvcc compresses each
// architecture's code alone, to over twice the size, and its better method needs a later driver.
#pragma once

#include <array>
#include <cstdint>

namespace foveal::cuda {

// A row for each member follows it, and then the .lzma streams, which neighbours share.
constexpr std::array<char, 8> kArchiveMark{'f', 'v', 'l', '.', 'l', 'z', 'm', 'a'};

struct ArchiveMember {
  uint64_t stream_start, stream_bytes;  // In the archive.
  uint64_t start, bytes;                // In the unpacked stream.
};

// Fills `plain` with the stream's first bytes, and gives liblzma's status. The build links it with
// liblzma, and leaves no other symbol global.
extern "C" int fvl_unpack(const uint8_t* packed, uint64_t packed_bytes, uint8_t* plain,
                          uint64_t plain_bytes);

}  // namespace foveal::cuda
