// The options of threshold.
#pragma once

#include "runtime/ops/common/options.h"

namespace foveal {

constexpr Choices kThresholdNames{"quantile", "fixed", "otsu", "auto", "noise"};

template <typename Struct>
constexpr auto kSnrField =
    FOVEAL_FIELD(snr)
        .by_default(4)
        .within(0, 1000000)
        .helped("For the threshold noise: how many times the noise above the median");

template <>
struct Fields<foveal_threshold_options> {
  using Struct = foveal_threshold_options;
  static constexpr std::tuple kAll{
      FOVEAL_FIELD(method).by_default(FOVEAL_THRESHOLD_AUTO).one_of(kThresholdNames),
      FOVEAL_FIELD(ndim).by_default(2),
      kSnrField<Struct>,
  };
};

}  // namespace foveal
