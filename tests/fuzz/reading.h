// What the targets for file formats share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "tools/command/io/files.h"

// libFuzzer's own mutation. Weak, because a build that only replays lacks it.
extern "C" [[gnu::weak]] size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace fuzz {

using Reader = io::Image (*)(const std::string& path, const io::ReadOptions& options);

// Aborts unless the reader gives a sound image within its limit, whose labels can be written, or a
// std::runtime_error.
void read_as_file(Reader read, const uint8_t* data, size_t size);

}  // namespace fuzz
