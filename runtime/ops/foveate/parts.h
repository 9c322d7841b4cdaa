// Splits the gazes of a call into parts that a kernel can index, and whose tables are small.
#pragma once

#include <algorithm>

#include "runtime/ops/common/batch.h"

namespace foveal {

struct GazePart {
  int64_t image, images, gaze, gazes;

  View of_images(const View& view) const { return view.slice(0, image, images); }
  View of_gazes(const View& view) const { return of_images(view).slice(1, gaze, gazes); }
};

// `gazes` is (n, k, 5) and `patches` (n, k, ...). `image_cost` is the most elements that an image
// takes. A part's tables, of `table_bytes` for each gaze, take up to 128 MB.
template <typename Body>
void for_each_part(const View& gazes, const View& patches, int64_t image_cost, int64_t table_bytes,
                   Body body) {
  const int64_t gaze_cost = std::max(
      {16 * table_bytes, span_per_entry(patches.at(0, 0)), span_per_entry(gazes.at(0, 0))});
  const int64_t cost =
      std::max({image_cost, Dims{gaze_cost, gazes.shape[1]}.product(), span_per_entry(gazes)});
  for_each_group(gazes.shape[0], cost, [&](int64_t image, int64_t images) {
    for_each_group(gazes.shape[1], gaze_cost, [&](int64_t gaze, int64_t count) {
      body(GazePart{image, images, gaze, count});
    });
  });
}

}  // namespace foveal
