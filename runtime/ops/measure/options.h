// The options and outputs of measure.
#pragma once

#include "runtime/ops/common/options.h"

namespace foveal {

template <>
struct Fields<foveal_measure_options> {
  using Struct = foveal_measure_options;
  static constexpr std::tuple kAll{
      FOVEAL_FIELD(ndim).by_default(2),
      kSpacingField<Struct>,
      FOVEAL_FIELD(max_label).by_default(4096).within(0, kMostTableRows),
      FOVEAL_FIELD(intensity),
  };
};

template <>
struct Fields<foveal_measure_outputs> {
  using Struct = foveal_measure_outputs;
  static constexpr std::tuple kAll{
      FOVEAL_FIELD(reserved),
      FOVEAL_FIELD(area).queried_as(FOVEAL_OUTPUT_AREA),
      FOVEAL_FIELD(bbox).queried_as(FOVEAL_OUTPUT_BBOX),
      FOVEAL_FIELD(centroid).queried_as(FOVEAL_OUTPUT_CENTROID),
      FOVEAL_FIELD(intensity_min).queried_as(FOVEAL_OUTPUT_INTENSITY_MIN),
      FOVEAL_FIELD(intensity_max).queried_as(FOVEAL_OUTPUT_INTENSITY_MAX),
      FOVEAL_FIELD(intensity_mean).queried_as(FOVEAL_OUTPUT_INTENSITY_MEAN),
      FOVEAL_FIELD(intensity_std).queried_as(FOVEAL_OUTPUT_INTENSITY_STD),
      FOVEAL_FIELD(intensity_sum).queried_as(FOVEAL_OUTPUT_INTENSITY_SUM),
      FOVEAL_FIELD(centroid_weighted).queried_as(FOVEAL_OUTPUT_CENTROID_WEIGHTED),
      FOVEAL_FIELD(axis_major_length).queried_as(FOVEAL_OUTPUT_AXIS_MAJOR_LENGTH),
      FOVEAL_FIELD(axis_minor_length).queried_as(FOVEAL_OUTPUT_AXIS_MINOR_LENGTH),
      FOVEAL_FIELD(equivalent_diameter_area).queried_as(FOVEAL_OUTPUT_EQUIVALENT_DIAMETER_AREA),
      FOVEAL_FIELD(extent).queried_as(FOVEAL_OUTPUT_EXTENT),
      FOVEAL_FIELD(eccentricity).queried_as(FOVEAL_OUTPUT_ECCENTRICITY),
      FOVEAL_FIELD(orientation).queried_as(FOVEAL_OUTPUT_ORIENTATION),
      FOVEAL_FIELD(perimeter_crofton).queried_as(FOVEAL_OUTPUT_PERIMETER_CROFTON),
      FOVEAL_FIELD(euler_number).queried_as(FOVEAL_OUTPUT_EULER_NUMBER),
      FOVEAL_FIELD(largest).queried_as(FOVEAL_OUTPUT_LARGEST),
  };
};

// Why a column is not there for such labels, or null if it is.
constexpr const char* lack_of(int32_t column, bool has_intensity, bool is_volume,
                              bool has_square_pixels) {
  if (column >= FOVEAL_OUTPUT_INTENSITY_MIN && column <= FOVEAL_OUTPUT_CENTROID_WEIGHTED)
    return has_intensity ? nullptr : "needs an intensity";
  if (column < FOVEAL_OUTPUT_ECCENTRICITY || column > FOVEAL_OUTPUT_EULER_NUMBER) return nullptr;
  if (is_volume) return "is not for volumes";
  return column == FOVEAL_OUTPUT_PERIMETER_CROFTON && !has_square_pixels ? "needs square pixels"
                                                                         : nullptr;
}

}  // namespace foveal
