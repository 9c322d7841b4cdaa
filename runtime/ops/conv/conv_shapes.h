// Checks a convolution's options and shapes, and gives its tensors the kernels' axes.
#pragma once

#include <array>

#include "runtime/core/call.h"
#include "runtime/ops/conv/options.h"

namespace foveal {

constexpr int kConvAxes = 3;  // Kernels always have three; a call's missing ones have extent 1.

// What does not depend on the input.
struct ConvLayer {
  foveal_conv_options options;
  Dims weight;

  ConvLayer(const Dims& weight_shape, const foveal_conv_options* given);

  int spatial_axes() const { return weight.size() - 2; }
  bool channels_last() const { return options.layout == FOVEAL_CHANNELS_LAST; }
  // Whether kernels find a pixel's channels dense, rather than its rows.
  bool is_interleaved() const { return channels_last() && (weight[0] > 1 || weight[1] > 1); }
  // Whether vectors run across the groups, each of which has too few channels to fill one.
  bool has_groups_in_lanes() const {
    return channels_last() && options.groups >= 8 && weight[0] / options.groups <= 4;
  }
  bool is_depthwise() const { return weight[0] == options.groups && weight[1] == 1; }
  bool is_image_filter() const { return spatial_axes() == 2 && weight[0] == 1; }
  // Whether equal terms could put one running sum off by over 2^-17. space.py has the number too.
  bool has_long_sums() const { return weight.part(1, weight.size()).product() > 512; }
  // As generators/conv/pack_weights.h lays them out, for an input of this type.
  Spec packed_weights(Type input = Type::kFloat32) const;
};

struct ConvAxis {
  int input = 1, kernel = 1, stride = 1, dilation = 1, padding = 0, output = 1;

  bool is_plain() const { return stride == 1 && dilation == 1; }
};

// A layer on one input.
struct ConvShapes {
  std::array<ConvAxis, kConvAxes> axes;  // z, y, x.
  Spec output;

  ConvShapes(const ConvLayer& layer, const Dims& x, Type input = Type::kFloat32);
};

// `x` as the kernels take it: (n, g, c, z, y, x) of `type`, copied if need be.
Held conv_input(Call& call, const ConvLayer& layer, const View& x, Type type);

// Likewise for a dense tensor with the axes of x.
View conv_view(const ConvLayer& layer, const View& dense);

}  // namespace foveal
