// The options of watershed.
#pragma once

#include "runtime/ops/common/options.h"

namespace foveal {

template <>
struct Fields<foveal_watershed_options> {
  using Struct = foveal_watershed_options;
  static constexpr std::tuple kAll{
      FOVEAL_FIELD(connectivity).by_default(8),
      FOVEAL_FIELD(depth).at_least(0),
      FOVEAL_FIELD(markers),
      FOVEAL_FIELD(mask),
  };
};

}  // namespace foveal
