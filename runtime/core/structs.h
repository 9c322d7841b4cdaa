// Structs that start with struct_size: a caller's may be shorter or longer than ours.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "runtime/core/error.h"
#include "runtime/core/fields.h"

namespace foveal {

template <typename Struct>
bool is_struct_size(size_t size) {
  constexpr size_t kLongest = 4096;  // So that a larger size is one that was never set.
  if (size <= sizeof(Struct)) return ends_with_field<Struct>(size);
  return size <= kLongest && size % sizeof(uint32_t) == 0;
}

// The body of an _init function.
template <typename Struct>
foveal_status init_struct(const char* function, Struct* target, size_t size) {
  return guarded(function, [&] {
    require(target != nullptr, "the struct is null");
    require(is_struct_size<Struct>(size), "size is ", size, ", but must be the struct's sizeof");
    auto filled = defaults<Struct>();
    filled.struct_size = static_cast<uint32_t>(size);
    std::memset(static_cast<void*>(target), 0, size);
    std::memcpy(static_cast<void*>(target), &filled, std::min(size, sizeof(Struct)));
  });
}

// Fields that the caller's struct lacks keep their defaults.
template <typename Struct>
Struct read_struct(const char* name, const Struct* given) {
  constexpr auto kDefaults = defaults<Struct>();
  Struct result = kDefaults;
  if (given == nullptr) return result;
  // As bytes: a shorter struct is no Struct, and may be less aligned than one.
  const auto* bytes = reinterpret_cast<const unsigned char*>(given);
  uint32_t size = 0;
  std::memcpy(&size, bytes, sizeof size);
  require(is_struct_size<Struct>(size), name, ".struct_size is ", size,
          "; fill the struct with its _init function first");
  for (size_t at = sizeof(Struct); at < size; ++at) {
    require_supported(bytes[at] == 0, "the field of ", name, " at byte ", at);
  }
  std::memcpy(&result, bytes, std::min<size_t>(size, sizeof(Struct)));
  result.struct_size = sizeof(Struct);  // The copy's own, in case it is read again.
  return result;
}

[[noreturn]] inline void refuse_choice(const char* name, int64_t value, const Choices& choices) {
  const int count = count_of(choices);
  std::string list;
  for (int index = 0; index < count; ++index) {
    if (index > 0) list += index == count - 1 ? " or " : ", ";
    list += to_text(index) + " (" + choices.at(index) + ")";
  }
  fail(FOVEAL_INVALID_ARGUMENT, name, " is ", value, ", but must be ", list);
}

// Checks each number against its table. The front checks arrays, and what ties two options.
template <typename Struct>
Struct in_range(Struct options) {
  for_each_field<Struct>([&](const auto& field) {
    const auto& value = options.*field.member;
    if constexpr (std::is_arithmetic_v<std::remove_reference_t<decltype(value)>>) {
      if (field.choices[0] != nullptr) {
        if (value < 0 || value >= count_of(field.choices))
          refuse_choice(field.name, value, field.choices);
      } else if (field.highest != INT64_MAX) {
        require_range(field.name, value, field.lowest, field.highest);
      } else if (field.lowest != INT64_MIN) {
        require_at_least(field.name, value, field.lowest);
      }
    }
  });
  return options;
}

template <typename Struct>
Struct read_options(const Struct* given) {
  return in_range(read_struct("options", given));
}

// Calls body(name, tensor, constant) for each tensor that the caller wants.
template <typename Struct, typename Body>
void for_each_output(const Struct* given, Body body) {
  require(given != nullptr, "outputs is null");
  const Struct outputs = read_struct("outputs", given);
  require_supported(outputs.reserved == 0, "outputs.reserved");
  for_each_field<Struct>([&](const auto& field) {
    const auto& tensor = outputs.*field.member;
    if constexpr (std::is_same_v<decltype(field.usual), const foveal_tensor*>) {
      if (tensor != nullptr) body(field.name, tensor, field.output);
    }
  });
}

}  // namespace foveal
