// To and from float16 and bfloat16. Halide cannot cast the second on a GPU.
#pragma once

#include <Halide.h>

#include "generators/common/float_bits.h"

namespace foveal {

inline bool is_half(const Halide::Type& type) { return type.is_float() && type.bits() == 16; }

// A cast that also takes bfloat16.
inline Halide::Expr widened(const Halide::Type& type, const Halide::Expr& value) {
  if (!value.type().is_bfloat()) return Halide::cast(type, value);
  return Halide::cast(type,
                      float_of(Halide::cast<uint32_t>(Halide::reinterpret<uint16_t>(value)) << 16));
}

// A cast that also gives bfloat16, from float32. Ties go to even.
inline Halide::Expr narrowed(const Halide::Type& type, const Halide::Expr& value) {
  if (!type.is_bfloat()) return Halide::cast(type, value);
  const Halide::Expr bits = Halide::reinterpret<uint32_t>(value);
  const Halide::Expr rounded =
      Halide::select(is_nan_bits(bits_of(value)), Halide::cast<uint32_t>(kNanBits),
                     bits + 0x7fff + (bits >> 16 & 1));
  return Halide::reinterpret(type, Halide::cast<uint16_t>(rounded >> 16));
}

}  // namespace foveal
