// The options of distance and expand.
#pragma once

#include "runtime/ops/common/options.h"

namespace foveal {

template <>
struct Fields<foveal_distance_options> {
  using Struct = foveal_distance_options;
  static constexpr std::tuple kAll{
      FOVEAL_FIELD(ndim).by_default(2),
      kSpacingField<Struct>,
      FOVEAL_FIELD(squared).flag(),
  };
};

template <>
struct Fields<foveal_expand_options> {
  using Struct = foveal_expand_options;
  static constexpr std::tuple kAll{
      FOVEAL_FIELD(ndim).by_default(2),
      kSpacingField<Struct>,
  };
};

}  // namespace foveal
