// A NaN or infinite pixel is missing. As in float_bits.h, all is decided on bits, for either width.
#pragma once

#include <Halide.h>

#include <cstdint>

namespace foveal {

inline Halide::Expr word_of(const Halide::Expr& value) {
  return Halide::reinterpret(Halide::Int(value.type().bits()), value);
}

inline Halide::Expr exponent_mask(const Halide::Type& type) {
  return type.bits() == 32 ? Halide::Expr(int32_t{0xff} << 23) : Halide::Expr(int64_t{0x7ff} << 52);
}

// LLVM knows the usual test of the exponent, and drops it where it assumes that floats are finite.
inline Halide::Expr is_present(const Halide::Expr& value) {
  if (!value.type().is_float()) return Halide::Internal::const_true();
  return (word_of(value) & word_of(value).type().max()) < exponent_mask(value.type());
}

// A choice that the compiler cannot turn into arithmetic, which would let a NaN through.
inline Halide::Expr either(const Halide::Expr& condition, const Halide::Expr& value,
                           const Halide::Expr& otherwise) {
  return Halide::reinterpret(value.type(),
                             Halide::select(condition, word_of(value), word_of(otherwise)));
}

inline Halide::Expr or_zero(const Halide::Expr& condition, const Halide::Expr& value) {
  return Halide::reinterpret(value.type(), Halide::select(condition, word_of(value), 0));
}

inline Halide::Expr or_nan(const Halide::Expr& condition, const Halide::Expr& value) {
  const Halide::Expr nan = exponent_mask(value.type()) | (exponent_mask(value.type()) >> 1);
  return Halide::reinterpret(value.type(), Halide::select(condition, word_of(value), nan));
}

// The value, unless `factor` times it overflows: then an infinity. A kernel that adds that many
// values thus takes the few that could overflow for missing.
inline Halide::Expr with_headroom(const Halide::Expr& value, const Halide::Expr& factor) {
  return Halide::strict_float(value * factor * (1 / factor));
}

// The type of real results, for an element that a variant takes.
inline Halide::Type real_type(const Halide::Type& element) {
  return Halide::Float(element.bits() == 64 ? 64 : 32);
}

}  // namespace foveal
