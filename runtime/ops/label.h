#pragma once

#include <optional>

#include "runtime/components/job.h"
#include "runtime/core/call.h"

namespace foveal {

constexpr int64_t kDefaultTableRows = 4096;

struct Foreground {
  std::optional<double> threshold;  // With neither, foreground is image != 0.
  std::optional<View> thresholds;   // float32 (n).
};

// Checks the options that label and spot share.
Rules read_rules(int32_t connectivity, int64_t min_area, int64_t max_area, int32_t clear_border);
void require_table_rows(int64_t max_components);

// For FOVEAL_OUTPUT_LABELS to FOVEAL_OUTPUT_FIRST.
Spec component_spec(int32_t output, const Dims& batch, const Dims& size, int64_t rows);

template <typename Element>
Element* data_or_null(const std::optional<View>& view) {
  return view ? view->as<Element>() : nullptr;
}

// `images` is (n, y, x), dense along x and not empty. `job` needs only its rules and outputs.
void label_images(Call& call, const View& images, const Foreground& foreground, ComponentJob job,
                  const std::optional<View>& count);

}  // namespace foveal
