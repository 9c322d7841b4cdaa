// The column matrix of a convolution: for each output pixel, the input under every tap.
#pragma once

#include <Halide.h>

#include <array>

#include "foveal/foveal.h"
#include "generators/common/float_bits.h"
#include "generators/common/halves.h"
#include "generators/common/layout.h"

namespace foveal {

// A float of either width, with those of its bits that every 32-bit mask keeps. A mask is 0 or -1.
template <typename... Masks>
Halide::Expr masked(const Halide::Expr& value, const Masks&... masks) {
  const Halide::Type integer = Halide::Int(value.type().bits());
  return Halide::reinterpret(
      value.type(), (Halide::reinterpret(integer, value) & ... & Halide::cast(integer, masks)));
}

// In the float of this integer's width.
inline Halide::Expr infinity_bits(const Halide::Type& integer) {
  return integer.bits() == 64 ? Halide::Expr(int64_t{0x7ff} << 52) : Halide::Expr(kInfinityBits);
}

// Of the columns, the weights and the sums.
inline Halide::Type sum_type(const Halide::Type& input) {
  return Halide::Float(input.bits() == 64 ? 64 : 32);
}

inline Halide::Type result_type(const Halide::Type& input) {
  return is_half(input) ? input : sum_type(input);
}

struct Window {
  struct Axis {
    Halide::Expr kernel, stride, dilation;
    Halide::Expr padding, size;  // The padding before the input, and the output's extent.
  };

  std::array<Axis, 3> axes;  // x, y, z.
  Halide::Expr padding_mode;
};

struct Columns {
  // What tiles may ask for. None of it changes a value inside the matrix.
  struct Reach {
    bool flat = false;             // x counts through the pixels of an image, and on into the next.
    bool past_channels = false;    // Which are zero.
    bool vectors_along_x = false;  // Which for zero padding may then be loaded in part.
    int packed_pixels = 0;         // In one vector, with all their groups. A row has that many.
    int channel_vector = 1, group_vector = 1;  // Known divisors of the extents.
  };

  // Channels c and ci count within group g.
  Halide::Var x{"x"}, y{"y"}, z{"z"}, c{"c"}, g{"g"}, n{"n"};
  Halide::Var kx{"kx"}, ky{"ky"}, kz{"kz"}, ci{"input_channel"};
  Halide::Func padded{"padded"}, columns{"columns"};
  Window window;

  // `input` is (x, y, z, c, g, n).
  Columns(const Halide::ImageParam& input, const Window& window, const Reach& reach)
      : window(window) {
    define_padded(input, reach);
    std::array<Halide::Expr, 3> at{x, y, z};
    Halide::Expr image = n;
    if (reach.flat) {
      // Unsigned division is the cheaper one.
      Halide::Expr rest = Halide::cast<uint32_t>(x);
      for (size_t axis = 0; axis < at.size(); ++axis) {
        const Halide::Expr size = Halide::cast<uint32_t>(Halide::max(window.axes[axis].size, 1));
        at[axis] = Halide::cast<int>(rest - rest / size * size);
        rest = rest / size;
      }
      image = Halide::clamp(n + Halide::cast<int>(rest), 0, input.dim(5).extent() - 1);
    }
    const auto under = [&](size_t index, const Halide::Expr& offset) {
      const Window::Axis& axis = window.axes[index];
      return at[index] * axis.stride + offset * axis.dilation - axis.padding;
    };
    columns(x, y, z, ci, kx, ky, kz, g, n) =
        padded(under(0, kx), under(1, ky), under(2, kz), ci, g, image);
  }

  Halide::Expr pads_with_zeros() const { return window.padding_mode == FOVEAL_PAD_ZEROS; }

 private:
  // Zero padding is a mask on the bits, so each axis is tested once per tile, not once per value.
  void define_padded(const Halide::ImageParam& input, const Reach& reach) {
    using Halide::Expr;
    using Halide::select;
    const Layout layout(input, 3);
    const Expr padding_mask = select(pads_with_zeros(), 0, -1);
    const Expr mirror = select(window.padding_mode == FOVEAL_PAD_REFLECT, 1, 0);
    std::array<Expr, 3> source{x, y, z};
    std::array<Expr, 3> mask;
    for (size_t axis = 0; axis < source.size(); ++axis) {
      const Expr at = source[axis];
      const Expr last = layout.extent(static_cast<int>(axis)) - 1;
      const Expr outside = at < 0 || at > last;
      const Expr edge = Halide::clamp(at, 0, last);
      const Expr beyond = Halide::clamp(edge + mirror * (edge - at), 0, last);
      source[axis] =
          Halide::unsafe_promise_clamped(select(outside, beyond, Halide::likely(at)), 0, last);
      mask[axis] = select(Halide::likely(at >= 0 && at <= last), -1, padding_mask);
    }
    Expr channel = c;
    if (reach.past_channels) {
      channel = within(c, layout.channels(), reach.channel_vector);
      mask[2] = mask[2] & mask_within(c, layout.channels(), reach.channel_vector);
    }
    const Expr group =
        reach.packed_pixels > 0 ? g : within(g, input.dim(4).extent(), reach.group_vector);
    const auto load = [&](const Expr& at) -> Expr {
      return input(at, source[1], source[2], channel, group, n);
    };
    Expr value = load(source[0]);
    if (reach.vectors_along_x) {
      // Clamping would turn the vectors at both ends of every row into gathers.
      const Expr last = layout.extent(0) - 1;
      const Expr inside_only = Halide::Internal::Call::make(
          value.type(), Halide::Internal::Call::if_then_else,
          {Halide::likely(x >= 0 && x <= last), load(Halide::unsafe_promise_clamped(x, 0, last))},
          Halide::Internal::Call::PureIntrinsic);
      value = select(pads_with_zeros(), inside_only, value);
    }
    const Halide::Type sums = sum_type(input.type());
    value = masked(widened(sums, value), mask[1], mask[0] & mask[2]);
    if (reach.packed_pixels == 0) {
      padded(x, y, z, c, g, n) = value;
      return;
    }
    // Loops are not partitioned by a condition that differs between such a vector's lanes. So whole
    // vectors of the row come first, and then each of its ends is put right.
    const int pixels = reach.packed_pixels;
    const Expr vectors = layout.extent(0) / pixels;
    const Expr near = Halide::clamp(x / pixels, 0, vectors - 1) * pixels + x % pixels;
    const Expr plain = load(Halide::unsafe_promise_clamped(near, 0, layout.extent(0) - 1));
    padded(x, y, z, c, g, n) = masked(Halide::cast(sums, plain), mask[1], mask[2]);
    for (const Expr& is_end : {x < 0, x >= vectors * pixels}) {
      Halide::RDom once(0, 1);
      once.where(is_end);
      padded(x, y, z, c, g, n) = masked(value, once - 1);
    }
  }
};

}  // namespace foveal
