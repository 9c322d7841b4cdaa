#pragma once

#include <array>
#include <optional>

#include "runtime/core/arguments.h"
#include "runtime/ops/common/spacing.h"

namespace foveal {

// Indexed by FOVEAL_OUTPUT_*.
using Columns = std::array<std::optional<View>, FOVEAL_OUTPUT_LARGEST + 1>;

// What decides the table's columns, and their types and shapes.
struct Measuring {
  Dims size;  // Of one image or volume.
  int64_t rows;
  std::optional<Spacing> spacing;
  std::optional<Type> intensity;

  // Refuses a column that is not there, and lists those that are.
  Spec spec(int32_t column, const Dims& batch) const;
  // Each has one axis for the batch.
  Columns read(Arguments& arguments, const foveal_measure_outputs* given, const Dims& batch) const;

  // The images are (n, row, x), dense along x and not empty. Where the table's intensity is
  // float32, they may be uint8 or uint16 instead.
  void run(Call& call, const View& labels, const std::optional<View>& intensities,
           const Columns& columns) const;
};

bool needs_intensity(const Columns& columns);

}  // namespace foveal
