// The types, options and outputs of label and the clean-ups.
#pragma once

#include "runtime/ops/common/options.h"

namespace foveal {

// spot has these too.
template <typename Struct>
constexpr auto kClearBorderField =
    FOVEAL_FIELD(clear_border).flag().helped("Drop objects that touch the border");
template <typename Struct>
constexpr auto kMinAreaField = FOVEAL_FIELD(min_area).at_least(0).helped("Drop smaller objects");
template <typename Struct>
constexpr auto kMaxAreaField =
    FOVEAL_FIELD(max_area).by_default(INT64_MAX).helped("Drop larger objects");
template <typename Struct>
constexpr auto kTableRowsField =
    FOVEAL_FIELD(max_components).by_default(4096).within(0, kMostTableRows);

template <>
struct Fields<foveal_label_options> {
  using Struct = foveal_label_options;
  static constexpr std::tuple kAll{
      FOVEAL_FIELD(connectivity).by_default(8),
      FOVEAL_FIELD(use_threshold).flag(),
      FOVEAL_FIELD(multivalue).flag().helped("Join only equal integers"),
      FOVEAL_FIELD(threshold),
      FOVEAL_FIELD(thresholds),
      FOVEAL_FIELD(compact).flag().by_default(1).helped("Label by first pixel, not 1 to n"),
      kClearBorderField<Struct>,
      kMinAreaField<Struct>,
      kMaxAreaField<Struct>,
      kTableRowsField<Struct>,
      FOVEAL_FIELD(intensity),
  };
};

template <>
struct Fields<foveal_label_outputs> {
  using Struct = foveal_label_outputs;
  static constexpr std::tuple kAll{
      FOVEAL_FIELD(reserved),
      FOVEAL_FIELD(labels).queried_as(FOVEAL_OUTPUT_LABELS),
      FOVEAL_FIELD(count).queried_as(FOVEAL_OUTPUT_COUNT),
      FOVEAL_FIELD(area).queried_as(FOVEAL_OUTPUT_AREA),
      FOVEAL_FIELD(bbox).queried_as(FOVEAL_OUTPUT_BBOX),
      FOVEAL_FIELD(centroid).queried_as(FOVEAL_OUTPUT_CENTROID),
      FOVEAL_FIELD(first).queried_as(FOVEAL_OUTPUT_FIRST),
      FOVEAL_FIELD(intensity_min).queried_as(FOVEAL_OUTPUT_INTENSITY_MIN),
      FOVEAL_FIELD(intensity_max).queried_as(FOVEAL_OUTPUT_INTENSITY_MAX),
      FOVEAL_FIELD(intensity_mean).queried_as(FOVEAL_OUTPUT_INTENSITY_MEAN),
  };
};

template <>
struct Fields<foveal_cleanup_options> {
  using Struct = foveal_cleanup_options;
  static constexpr std::tuple kAll{
      FOVEAL_FIELD(connectivity),      FOVEAL_FIELD(use_threshold).flag(),
      FOVEAL_FIELD(multivalue).flag(), FOVEAL_FIELD(threshold),
      FOVEAL_FIELD(thresholds),        FOVEAL_FIELD(border).flag(),
  };
};

}  // namespace foveal
