// Checks a convolution's options and shapes.
#pragma once

#include <array>

#include "runtime/core/view.h"

namespace foveal {

constexpr int kConvAxes = 3;  // Kernels always have three; a call's missing ones have extent 1.

foveal_conv_options default_conv_options();

// What does not depend on the input.
struct ConvLayer {
  foveal_conv_options options;
  Dims weight;

  ConvLayer(const Dims& weight_shape, const foveal_conv_options* given);

  int spatial_axes() const { return weight.size() - 2; }
  bool channels_last() const { return options.layout == FOVEAL_CHANNELS_LAST; }
  // As generators/pack_weights.h lays them out.
  Spec packed_weights() const;
};

struct ConvAxis {
  int input = 1, kernel = 1, stride = 1, dilation = 1, padding = 0, output = 1;
};

// A layer on one input.
struct ConvShapes {
  std::array<ConvAxis, kConvAxes> axes;  // z, y, x.
  Spec output;

  ConvShapes(const ConvLayer& layer, const Dims& x);
};

}  // namespace foveal
