// The options and outputs of spot.
#pragma once

#include "runtime/ops/foveate/options.h"
#include "runtime/ops/gaussian/options.h"
#include "runtime/ops/label/options.h"
#include "runtime/ops/measure/options.h"
#include "runtime/ops/threshold/options.h"

namespace foveal {

constexpr int kLargestTopK = 4096;
constexpr double kUsualQuantile = 0.95;
constexpr int kSpotLevels = 6;  // Of the pyramid that patches come from.

template <>
struct Fields<foveal_spot_options> {
  using Struct = foveal_spot_options;
  static constexpr std::tuple kAll{
      kImageLayoutField<Struct>,
      FOVEAL_FIELD(sigma).by_default(1.5).within(0, kWidestSigma),
      FOVEAL_FIELD(background_sigma)
          .within(0, kWidestSigma)
          .helped("Subtract this wider blur, to even the light; 0 is none"),
      FOVEAL_FIELD(channel_weights),
      FOVEAL_FIELD(weight),
      FOVEAL_FIELD(threshold_mode).by_default(FOVEAL_THRESHOLD_AUTO).one_of(kThresholdNames),
      FOVEAL_FIELD(dark).flag().helped("Find dark objects, by negating the score"),
      FOVEAL_FIELD(q).by_default(FOVEAL_UNSET),
      FOVEAL_FIELD(connectivity).by_default(8).helped("4 or 8; for volumes 6, 18 or 26"),
      kClearBorderField<Struct>,
      kMinAreaField<Struct>.by_default(9),
      kMaxAreaField<Struct>,
      kTableRowsField<Struct>,
      FOVEAL_FIELD(top_k)
          .by_default(16)
          .within(0, kLargestTopK)
          .helped("Patches, of the largest objects"),
      FOVEAL_FIELD(patch_size)
          .by_default(kUsualPatch)
          .within(1, kLargestPatch)
          .helped("A patch's side in pixels"),
      FOVEAL_FIELD(extent)
          .by_default(0.75)
          .within(0, 1000000)
          .helped("A patch's radius over its object's longer side"),
      FOVEAL_FIELD(threshold),
      FOVEAL_FIELD(thresholds),
      kSnrField<Struct>,
      FOVEAL_FIELD(sigmas).by_default(FOVEAL_UNSET),
      FOVEAL_FIELD(background_size),
      FOVEAL_FIELD(split).one_of({"none", "shape", "peaks"}),
      FOVEAL_FIELD(depth).by_default(FOVEAL_UNSET),
      kSpacingField<Struct>,
  };
};

template <>
struct Fields<foveal_spot_outputs> {
  using Struct = foveal_spot_outputs;
  static constexpr std::tuple kAll{
      FOVEAL_FIELD(reserved),
      FOVEAL_FIELD(score).queried_as(FOVEAL_OUTPUT_SCORE),
      FOVEAL_FIELD(threshold).queried_as(FOVEAL_OUTPUT_THRESHOLD),
      FOVEAL_FIELD(labels).queried_as(FOVEAL_OUTPUT_LABELS),
      FOVEAL_FIELD(count).queried_as(FOVEAL_OUTPUT_COUNT),
      FOVEAL_FIELD(area).queried_as(FOVEAL_OUTPUT_AREA),
      FOVEAL_FIELD(bbox).queried_as(FOVEAL_OUTPUT_BBOX),
      FOVEAL_FIELD(centroid).queried_as(FOVEAL_OUTPUT_CENTROID),
      FOVEAL_FIELD(chosen).queried_as(FOVEAL_OUTPUT_CHOSEN),
      FOVEAL_FIELD(chosen_area).queried_as(FOVEAL_OUTPUT_CHOSEN_AREA),
      FOVEAL_FIELD(chosen_bbox).queried_as(FOVEAL_OUTPUT_CHOSEN_BBOX),
      FOVEAL_FIELD(gazes).queried_as(FOVEAL_OUTPUT_GAZES),
      FOVEAL_FIELD(patches).queried_as(FOVEAL_OUTPUT_PATCHES),
      FOVEAL_FIELD(properties).queried_as(FOVEAL_OUTPUT_PROPERTIES),
  };
};

}  // namespace foveal
