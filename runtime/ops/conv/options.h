// The options of conv and im2col.
#pragma once

#include "runtime/ops/common/options.h"

namespace foveal {

template <>
struct Fields<foveal_conv_options> {
  using Struct = foveal_conv_options;
  static constexpr std::tuple kAll{
      kLayoutField<Struct>,
      FOVEAL_FIELD(stride).by_default(1),
      FOVEAL_FIELD(dilation).by_default(1),
      FOVEAL_FIELD(padding_before),
      FOVEAL_FIELD(padding_after),
      FOVEAL_FIELD(padding).one_of({"explicit", "same"}),
      FOVEAL_FIELD(padding_mode)
          .one_of({"zeros", "replicate", "reflect"})
          .helped("What the padding holds"),
      FOVEAL_FIELD(groups).by_default(1).at_least(1).helped(
          "How many groups the channels fall into"),
      FOVEAL_FIELD(activation).one_of({"none", "relu", "relu6"}).helped("Applied after the bias"),
      FOVEAL_FIELD(precision).one_of({"full", "tf32"}).helped("Of float32 products on a GPU"),
  };
};

}  // namespace foveal
