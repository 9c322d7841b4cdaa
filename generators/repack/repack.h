// Copies a strided tensor into dense rows, converting its elements.
#pragma once

#include <Halide.h>

#include "foveal/foveal.h"
#include "generators/common/halves.h"
#include "generators/common/knobs.h"

namespace foveal {

// From the bits of a float16, or else a bfloat16.
inline Halide::Expr half_as_float(const Halide::Expr& bits, const Halide::Expr& is_float16) {
  const Halide::Expr all = Halide::cast<uint32_t>(bits), size = all & 0x7fff;
  const Halide::Expr subnormal =
      Halide::reinterpret<uint32_t>(Halide::cast<float>(size) * 0x1p-24F);
  const Halide::Expr magnitude = Halide::select(
      size < 0x400, subnormal, size < 0x7c00, (size << 13) + (112 << 23), size << 13 | 0x7f800000);
  return Halide::reinterpret<float>(
      Halide::select(is_float16, (all - size) << 16 | magnitude, all << 16));
}

// The number whose bits these are, as `result`. `code` is its kind, as DLPack numbers them.
inline Halide::Expr decoded(const Halide::Expr& bits, const Halide::Expr& code,
                            const Halide::Type& result) {
  const int width = bits.type().bits();
  const auto as = [&](const Halide::Type& type) {
    return Halide::cast(result, Halide::reinterpret(type, bits));
  };
  Halide::Expr value = Halide::select(code == FOVEAL_INT, as(Halide::Int(width)), as(bits.type()));
  if (width == 8) return value;
  const Halide::Expr real = width == 16
                                ? Halide::cast(result, half_as_float(bits, code == FOVEAL_FLOAT))
                                : as(Halide::Float(width));
  return Halide::select(code == FOVEAL_INT || code == FOVEAL_UINT, value, real);
}

// Without F16C, Halide's own conversion makes an infinity of NaN.
inline Halide::Expr converted(const Halide::Type& type, const Halide::Expr& value) {
  Halide::Expr plain = narrowed(type, value);
  if (type != Halide::Float(16) || value.type() != Halide::Float(32)) return plain;
  return Halide::reinterpret(
      type, Halide::select(is_nan_bits(bits_of(value)), Halide::cast<uint16_t>(0x7e00),
                           Halide::reinterpret<uint16_t>(plain)));
}

struct Repack {
  Halide::Var x{"x"}, y{"y"}, z{"z"}, w{"w"};
  Halide::Func output{"repacked"};
  Halide::Expr input_is_dense, transposes;

  Repack(const Halide::ImageParam& input, const Halide::Type& result, const Halide::Expr& code = {})
      : input_is_dense(input.dim(0).stride() == 1),
        transposes(input.height() > 1 && abs(input.dim(1).stride()) < abs(input.dim(0).stride())) {
    const Halide::Expr element = input(x, y, z, w);
    output(x, y, z, w) =
        code.defined() ? decoded(element, code, result) : converted(result, element);
  }
};

void schedule_cpu(Repack& p, const Knobs& knobs);
void schedule_gpu(Repack& p, const Knobs& knobs);
void add_pointwise_pass(Halide::Pipeline pipeline);

}  // namespace foveal
