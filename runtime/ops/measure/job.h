// What measuring is asked for. The same on the CPU and the GPU.
#pragma once

#include "foveal/foveal.h"
#include "runtime/ops/label/job.h"

namespace foveal {

struct Box;
struct Moments;
struct Outline;
struct Extremes;
struct Sums;

constexpr int kColumns = FOVEAL_OUTPUT_EULER_NUMBER + 1;

// Pixels `left` to `right` - 1 of a row, which have one label. That is 1 to the table's rows.
struct LabelRun {
  int32_t image, label, row, z, y, left, right;
};

// Pointers are to the first image of the batch. A null one is not wanted.
struct MeasureJob {
  Size size;
  int32_t images = 1, axes = 2;
  int32_t rows = 0;        // Of the table, for each image.
  int32_t last_label = 0;  // With a row.
  Source labels;
  bool has_signed_labels = false;
  Intensity intensity;  // Only its image and its kind of number.
  bool widens = false;  // Small unsigned intensities, whose extremes are given as float32.
  bool has_spacing = false;
  double spacing[3] = {1, 1, 1};

  void* columns[kColumns] = {};  // By FOVEAL_OUTPUT_*.
  int32_t* largest = nullptr;

  // What is gathered, a row for each of the table's.
  Box* boxes = nullptr;
  Moments* moments = nullptr;
  Outline* outlines = nullptr;
  Extremes* extremes = nullptr;
  Sums* sums = nullptr;

  FOVEAL_ANY_DEVICE int64_t all_rows() const { return int64_t{images} * rows; }
  FOVEAL_ANY_DEVICE int64_t row_of(int32_t image, int32_t label) const {
    return int64_t{image} * rows + label - 1;
  }
  bool has_more_than_boxes() const {
    return moments != nullptr || outlines != nullptr || extremes != nullptr;
  }
  FOVEAL_ANY_DEVICE bool wants(int32_t column) const { return columns[column] != nullptr; }

  // 0 if it has no row.
  template <typename Bits>
  FOVEAL_ANY_DEVICE int32_t label_of(Bits bits) const {
    return bits <= static_cast<uint32_t>(last_label) ? static_cast<int32_t>(bits) : 0;
  }
  // As `largest` counts it.
  template <typename Bits>
  FOVEAL_ANY_DEVICE int32_t size_of_label(Bits bits) const {
    if (has_signed_labels && bits >> (8 * sizeof bits - 1) != 0) return 0;
    return uint64_t{bits} < INT32_MAX ? static_cast<int32_t>(bits) : INT32_MAX;
  }

  // Calls body(an image's first row of labels, as unsigned integers).
  template <typename Body>
  FOVEAL_ANY_DEVICE void with_labels(int32_t image, Body body) const {
    const uint8_t* first =
        labels.elements.data + image * labels.image_stride * labels.elements.size;
    if (labels.elements.size == 1) body(first);
    if (labels.elements.size == 2) body(reinterpret_cast<const uint16_t*>(first));
    if (labels.elements.size == 4) body(reinterpret_cast<const uint32_t*>(first));
    if (labels.elements.size == 8) body(reinterpret_cast<const uint64_t*>(first));
  }
};

// The stages. Each fills the rows that are gathered, and then the outputs.
void measure_on_cpu(Call& call, const MeasureJob& job);
void measure_on_gpu(Call& call, const MeasureJob& job);

}  // namespace foveal
