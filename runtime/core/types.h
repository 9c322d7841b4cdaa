// The element types. It needs no library, so the bindings and the command include it too.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "foveal/foveal.h"

// Constant, name, kind, and the C++ type, which gives the bits.
#define FOVEAL_TYPES(ROW)                                           \
  ROW(kBool, "bool", FOVEAL_BOOL, bool)                             \
  ROW(kInt8, "int8", FOVEAL_INT, int8_t)                            \
  ROW(kUint8, "uint8", FOVEAL_UINT, uint8_t)                        \
  ROW(kInt16, "int16", FOVEAL_INT, int16_t)                         \
  ROW(kUint16, "uint16", FOVEAL_UINT, uint16_t)                     \
  ROW(kInt32, "int32", FOVEAL_INT, int32_t)                         \
  ROW(kUint32, "uint32", FOVEAL_UINT, uint32_t)                     \
  ROW(kInt64, "int64", FOVEAL_INT, int64_t)                         \
  ROW(kUint64, "uint64", FOVEAL_UINT, uint64_t)                     \
  ROW(kFloat16, "float16", FOVEAL_FLOAT, foveal::HalfBits)          \
  ROW(kBfloat16, "bfloat16", foveal::kBfloatCode, foveal::HalfBits) \
  ROW(kFloat32, "float32", FOVEAL_FLOAT, float)                     \
  ROW(kFloat64, "float64", FOVEAL_FLOAT, double)

namespace foveal {

constexpr uint8_t kBfloatCode = 4;  // DLPack's.
enum class HalfBits : uint16_t {};  // C++17 has no such numbers.

#define FOVEAL_ROW(constant, name, code, Element) constant,
enum class Type : uint8_t { FOVEAL_TYPES(FOVEAL_ROW) };
#undef FOVEAL_ROW

using Types = std::initializer_list<Type>;

#define FOVEAL_ROW(constant, name, code, Element) Type::constant,
inline constexpr Types kRealTypes{FOVEAL_TYPES(FOVEAL_ROW)};
#undef FOVEAL_ROW

struct TypeRow {
  Type type;
  const char* name;
  foveal_dtype dtype;
};

#define FOVEAL_ROW(constant, name, code, Element) \
  TypeRow{Type::constant, name, {code, 8 * sizeof(Element), 1}},
inline constexpr std::array kTypeTable{FOVEAL_TYPES(FOVEAL_ROW)};
#undef FOVEAL_ROW

constexpr const TypeRow& row_of(Type type) { return kTypeTable[static_cast<size_t>(type)]; }
constexpr const char* name_of(Type type) { return row_of(type).name; }
constexpr int64_t size_of(Type type) { return row_of(type).dtype.bits / 8; }
constexpr bool is_float(Type type) {
  return row_of(type).dtype.code == FOVEAL_FLOAT || type == Type::kBfloat16;
}

constexpr bool is_half(Type type) { return is_float(type) && size_of(type) == 2; }

// Of results that are real numbers: float32 where that holds every value of the input.
constexpr Type real_type(Type input) {
  return size_of(input) > (is_float(input) ? 4 : 2) ? Type::kFloat64 : Type::kFloat32;
}

// Null for one that is not in the table.
constexpr const TypeRow* find_type(foveal_dtype dtype) {
  for (const TypeRow& row : kTypeTable) {
    if (row.dtype.code == dtype.code && row.dtype.bits == dtype.bits && dtype.lanes == 1)
      return &row;
  }
  return nullptr;
}

// The unsigned integers of its width.
constexpr Type bits_type(Type type) {
  return find_type({FOVEAL_UINT, row_of(type).dtype.bits, 1})->type;
}

// Of an integer type, held to INT32_MAX. Read as unsigned, negative labels lie above it.
constexpr int64_t largest_label(Type type) {
  const int bits = row_of(type).dtype.bits - (row_of(type).dtype.code == FOVEAL_INT ? 1 : 0);
  return bits < 31 ? (int64_t{1} << bits) - 1 : INT32_MAX;
}

constexpr const TypeRow* find_type(std::string_view name) {
  for (const TypeRow& row : kTypeTable) {
    if (name == row.name) return &row;
  }
  return nullptr;
}

// Calls `body` with a zero of the C++ type.
template <typename Body>
decltype(auto) visit(Type type, Body body) {
#define FOVEAL_ROW(constant, name, code, Element) \
  if (type == Type::constant) return body(static_cast<Element>(0));
  FOVEAL_TYPES(FOVEAL_ROW)
#undef FOVEAL_ROW
  __builtin_unreachable();
}

}  // namespace foveal
