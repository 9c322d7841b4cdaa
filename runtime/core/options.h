// Structs that start with struct_size: a caller's may be shorter or longer than ours.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "runtime/core/error.h"

namespace foveal {

// No struct will ever be this long, so a larger size is one that was never set.
constexpr size_t kLongestStruct = 4096;

// A struct may end after any field. Those with 8-byte fields can therefore end at an odd multiple
// of 4 only where a 4-byte field starts; anywhere else would leave half a pointer or number.
constexpr bool starts_field(const foveal_context_options& /*struct*/, size_t at) {
  return at == offsetof(foveal_context_options, threads);
}
constexpr bool starts_field(const foveal_label_options& /*struct*/, size_t at) {
  using Options = foveal_label_options;
  return at == offsetof(Options, connectivity) || at == offsetof(Options, multivalue) ||
         at == offsetof(Options, clear_border);
}
constexpr bool starts_field(const foveal_cleanup_options& /*struct*/, size_t at) {
  using Options = foveal_cleanup_options;
  return at == offsetof(Options, connectivity) || at == offsetof(Options, multivalue);
}
constexpr bool starts_field(const foveal_quantile_options& /*struct*/, size_t at) {
  using Options = foveal_quantile_options;
  return at == offsetof(Options, method) || at == offsetof(Options, axis_count);
}
constexpr bool starts_field(const foveal_spot_options& /*struct*/, size_t at) {
  using Options = foveal_spot_options;
  return at == offsetof(Options, layout) || at == offsetof(Options, dark) ||
         at == offsetof(Options, clear_border) || at == offsetof(Options, patch_size);
}
template <typename Struct>
constexpr bool starts_field(const Struct& /*struct*/, size_t at) {
  return at == sizeof(uint32_t);
}

template <typename Struct>
bool is_struct_size(size_t size) {
  if (size == 0 || size > kLongestStruct || size % sizeof(uint32_t) != 0) return false;
  return size >= sizeof(Struct) || size % alignof(Struct) == 0 || starts_field(Struct{}, size);
}

template <typename Struct>
void write_defaults(Struct* target, size_t size, Struct defaults) {
  require(target != nullptr, "the struct is null");
  require(is_struct_size<Struct>(size), "size is ", size, ", but must be the struct's sizeof");
  defaults.struct_size = static_cast<uint32_t>(size);
  std::memset(static_cast<void*>(target), 0, size);
  std::memcpy(static_cast<void*>(target), &defaults, std::min(size, sizeof(Struct)));
}

// Fields that the caller's struct lacks keep their defaults.
template <typename Struct>
Struct read_struct(const char* name, const Struct* given, Struct defaults) {
  if (given == nullptr) return defaults;
  // As bytes: a shorter struct is no Struct, and may be less aligned than one.
  const auto* bytes = reinterpret_cast<const unsigned char*>(given);
  uint32_t size = 0;
  std::memcpy(&size, bytes, sizeof size);
  require(is_struct_size<Struct>(size), name, ".struct_size is ", size,
          "; fill the struct with its _init function first");
  for (size_t at = sizeof(Struct); at < size; ++at) {
    require_supported(bytes[at] == 0, "the field of ", name, " at byte ", at);
  }
  std::memcpy(&defaults, bytes, std::min<size_t>(size, sizeof(Struct)));
  defaults.struct_size = sizeof(Struct);  // The copy's own, in case it is read again.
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
