// Structs that start with struct_size: a caller's may be shorter or longer than ours.
#pragma once

#include <algorithm>
#include <cstring>

#include "runtime/core/error.h"

namespace foveal {

// No struct will ever be this long, so a larger size is one that was never set.
constexpr size_t kLongestStruct = 4096;

template <typename Struct>
void write_defaults(Struct* target, size_t size, Struct defaults) {
  require(target != nullptr, "the struct is null");
  require_range("size", size, sizeof(uint32_t), kLongestStruct);
  defaults.struct_size = static_cast<uint32_t>(size);
  std::memset(static_cast<void*>(target), 0, size);
  std::memcpy(target, &defaults, std::min(size, sizeof(Struct)));
}

// Fields that the caller's struct lacks keep their defaults.
template <typename Struct>
Struct read_struct(const char* name, const Struct* given, Struct defaults) {
  if (given == nullptr) return defaults;
  const size_t size = given->struct_size;
  require(size >= sizeof(uint32_t) && size <= kLongestStruct && size % sizeof(uint32_t) == 0, name,
          ".struct_size is ", size, "; fill the struct with its _init function first");
  const auto* bytes = reinterpret_cast<const unsigned char*>(given);
  for (size_t at = sizeof(Struct); at < size; ++at) {
    require_supported(bytes[at] == 0, "the field of ", name, " at byte ", at);
  }
  std::memcpy(&defaults, given, std::min(size, sizeof(Struct)));
  return defaults;
}

// Outputs have no useful default.
template <typename Struct>
Struct read_outputs(const Struct* given) {
  require(given != nullptr, "outputs is null");
  const Struct outputs = read_struct("outputs", given, Struct{});
  require_supported(outputs.reserved == 0, "outputs.reserved");
  return outputs;
}

}  // namespace foveal
