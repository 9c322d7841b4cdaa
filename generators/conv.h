// Convolution as im2col followed by a matrix product. No schedule stores the columns whole.
#pragma once

#include <Halide.h>

#include <array>
#include <vector>

#include "foveal/foveal.h"
#include "generators/float_bits.h"
#include "generators/layout.h"
#include "generators/pack_weights.h"

namespace foveal {

struct Conv {
  struct Axis {
    Halide::Expr kernel, stride, dilation, padding;  // Padding before; the output's size ends it.
  };

  struct Request {
    std::array<Axis, 3> axes;  // x, y, z.
    Halide::Expr padding_mode, activation, has_bias;
  };

  // Channels c count within group g.
  Halide::Var x{"x"}, y{"y"}, z{"z"}, c{"c"}, g{"g"}, n{"n"};
  Halide::Var kx{"kx"}, ky{"ky"}, kz{"kz"}, ci{"input_channel"}, tap{"tap"};
  Halide::Func padded{"padded"}, columns{"columns"}, filters{"filters"};
  Halide::Func product{"product"}, output{"convolved"};
  Halide::RDom term;  // Input channel, then the kernel's x, y and z.
  Request request;
  bool channels_last;

  // `input` is (x, y, z, c, g, n), `weights` as PackWeights leaves them, and `bias` (c, g).
  Conv(const Halide::ImageParam& input, const Halide::Func& weights, const Halide::Expr& blocks,
       const Halide::ImageParam& bias, const Request& request, bool channels_last)
      : request(request), channels_last(channels_last) {
    using Halide::Expr;
    const Layout layout(input, 3);
    const auto& [ax, ay, az] = request.axes;
    define_padded(input);

    const auto reach = [](const Axis& axis, const Expr& at, const Expr& offset) {
      return at * axis.stride + offset * axis.dilation - axis.padding;
    };
    columns(x, y, z, ci, kx, ky, kz, g, n) =
        padded(reach(ax, x, kx), reach(ay, y, ky), reach(az, z, kz), ci, g, n);
    // A tile of output channels may pass the last block.
    filters(c, ci, tap, g) =
        weights(c % kWeightBlock, ci, tap, Halide::min(c / kWeightBlock, blocks - 1), g);

    term = Halide::RDom({{0, layout.channels()}, {0, ax.kernel}, {0, ay.kernel}, {0, az.kernel}},
                        "term");
    const Expr flat_tap = (term.w * ay.kernel + term.z) * ax.kernel + term.y;
    product(x, y, z, c, g, n) = 0.0f;
    product(x, y, z, c, g, n) +=
        filters(c, term.x, flat_tap, g) * columns(x, y, z, term.x, term.y, term.z, term.w, g, n);

    const Expr sum = product(x, y, z, c, g, n) + Halide::select(request.has_bias, bias(c, g), 0.0f);
    output(x, y, z, c, g, n) = activated(sum);
  }

 private:
  void define_padded(const Halide::ImageParam& input) {
    using Halide::Expr;
    const Layout layout(input, 3);
    const Expr zeros = request.padding_mode == FOVEAL_PAD_ZEROS;
    const Expr reflect = request.padding_mode == FOVEAL_PAD_REFLECT;
    std::vector<Expr> source;
    std::vector<Expr> outside;
    for (const Expr& at : {Expr(x), Expr(y), Expr(z)}) {
      const Expr last = layout.extent(static_cast<int>(source.size())) - 1;
      const Expr edge = Halide::clamp(at, 0, last);
      const Expr beyond = Halide::clamp(Halide::select(reflect, edge - (at - edge), edge), 0, last);
      outside.push_back(at < 0 || at > last);
      source.push_back(Halide::select(outside.back(), beyond, replicated(at, last + 1)));
    }
    Expr value = input(source[0], source[1], source[2], c, g, n);
    for (const Expr& out : outside) {
      value = Halide::select(out, Halide::select(zeros, 0.0f, value), Halide::likely(value));
    }
    padded(x, y, z, c, g, n) = value;
  }

  // Comparing bits lets NaN through, as in PyTorch.
  Halide::Expr activated(const Halide::Expr& sum) const {
    const Halide::Expr bits = bits_of(sum);
    const Halide::Expr lowest =
        Halide::select(request.activation == FOVEAL_ACTIVATION_NONE, Halide::Int(32).min(), 0);
    const Halide::Expr highest = Halide::select(request.activation == FOVEAL_ACTIVATION_RELU6,
                                                bits_of(Halide::Expr(6.0f)), kMagnitudeMask);
    return float_of(Halide::select(is_nan_bits(bits), bits, Halide::clamp(bits, lowest, highest)));
  }
};

}  // namespace foveal
