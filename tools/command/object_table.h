// The text of STEM.objects.csv.
#pragma once

#include <string>
#include <vector>

#include "tools/command/tensors.h"

namespace command {

// label and spot write the same two files, so each makes the other's result stale.
constexpr const char* kObjectsResult = "objects";
constexpr const char* kTableSuffix = ".objects.csv";
constexpr const char* kLabelsSuffix = ".labels.tif";

struct Objects {
  Raster count;  // One number, or one per image of a batch.
  Raster area, centroid, bbox;
  Raster first;                     // If present, labels are raw.
  std::vector<Raster> intensities;  // None, or the minimum, maximum and mean.

  int64_t total() const;
};

// The fewest and the most objects of any image.
std::pair<int32_t, int32_t> count_range(const Raster& count);

// Rows for one image, which few need more of.
inline int64_t likely_table_rows(int64_t pixels) { return pixels / 128 + 16; }

std::string object_table(const Objects& objects);

}  // namespace command
