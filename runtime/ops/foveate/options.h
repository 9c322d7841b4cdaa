// The options of foveate.
#pragma once

#include "runtime/ops/pyramid/options.h"

namespace foveal {

constexpr int kUsualPatch = 64, kLargestPatch = 16384;

template <>
struct Fields<foveal_foveate_options> {
  using Struct = foveal_foveate_options;
  static constexpr std::tuple kAll{
      kImageLayoutField<Struct>,
      kKindField<Struct>,
      FOVEAL_FIELD(mode)
          .one_of({"warped", "patched"})
          .helped("Compress towards the rim, or fade between crops of two levels"),
      FOVEAL_FIELD(patch_height).by_default(kUsualPatch).within(1, kLargestPatch),
      FOVEAL_FIELD(patch_width).by_default(kUsualPatch).within(1, kLargestPatch),
  };
};

}  // namespace foveal
