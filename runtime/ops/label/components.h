// What label, the clean-ups and spot share.
#pragma once

#include <array>
#include <optional>

#include "runtime/core/arguments.h"
#include "runtime/core/call.h"
#include "runtime/ops/label/job.h"
#include "runtime/ops/label/options.h"

namespace foveal {

// Indexed by FOVEAL_OUTPUT_*.
using Outputs = std::array<std::optional<View>, FOVEAL_OUTPUT_INTENSITY_MEAN + 1>;

Rules read_rules(int32_t connectivity, int64_t min_area, int64_t max_area, int32_t clear_border);

// An input's axes, checked.
struct LabelAxes {
  Dims batch, size;

  LabelAxes(const Dims& shape, const Rules& rules, bool multivalue);
  LabelAxes(const Dims& batch_axes, const Dims& image_axes) : batch(batch_axes), size(image_axes) {}

  // For FOVEAL_OUTPUT_LABELS to FOVEAL_OUTPUT_FIRST.
  Spec output(int32_t which, int64_t table_rows) const;
  Size extents() const;
  // A tensor with these axes, with one for the batch; a copy only if need be.
  Held images_of(Call& call, const View& view) const;
  // A tensor with these axes as (n, row, x), dense along x; a copy only if need be.
  Held rows_of(Call& call, const View& view, Type type) const;
};

struct Foreground {
  std::optional<double> threshold;  // With neither, foreground is image != 0.
  std::optional<View> thresholds;   // Of any type, in the batch's shape or with no axes.
  bool multivalue = false;

  // From the options of label or of a clean-up.
  template <typename Options>
  static Foreground read(const Options& options, Arguments* arguments, const Spec& image,
                         const LabelAxes& axes) {
    Foreground result{{}, {}, options.multivalue != 0};
    const bool cuts = options.use_threshold != 0 || options.thresholds != nullptr;
    require(!(result.multivalue && cuts), "multivalue is set, but cannot go with a threshold");
    if (result.multivalue && is_float(image.type)) {
      fail(FOVEAL_INVALID_TYPE, "image has type ", image.type, ", but multivalue needs integers");
    }
    if (options.use_threshold != 0) result.threshold = options.threshold;
    if (options.thresholds != nullptr && arguments != nullptr) {
      result.thresholds = arguments->input("thresholds", options.thresholds, kRealTypes);
      if (result.thresholds->rank() > 0)
        require_shape("thresholds", result.thresholds->shape, axes.batch);
    }
    return result;
  }
};

template <typename Element>
Element* data_or_null(const std::optional<View>& view) {
  return view ? view->as<Element>() : nullptr;
}

inline Elements<uint8_t> elements_of(const std::optional<View>& view) {
  return {data_or_null<uint8_t>(view), view ? static_cast<int32_t>(size_of(view->type)) : 0};
}

// `rows` is (n, row, x).
inline Source source_of(const View& rows) {
  return {{rows.as<uint8_t>(), static_cast<int32_t>(size_of(rows.type))},
          rows.strides[1],
          rows.strides[0]};
}

// All but the outputs. `rows` is (n, row, x).
Intensity intensity_of(const View& rows);

// `image` is not empty. `job` needs only its rules and outputs.
void find_components(Call& call, const View& image, const LabelAxes& axes, Foreground foreground,
                     ComponentJob job, const std::optional<View>& count);

// These give dense bytes that are 0 in the background, for a dense group of images that is not
// empty and has fewer than 2^31 pixels. The second is the images themselves, if they are bytes.
Held foreground_bytes(Call& call, const View& images, const Foreground& foreground);
Held nonzero_bytes(Call& call, const View& images);

}  // namespace foveal
