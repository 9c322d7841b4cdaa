// The text of STEM.objects.csv.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/command/tensors.h"

namespace command {

// label and spot write the same two files, so each makes the other's result stale.
constexpr const char* kObjectsResult = "objects";
constexpr const char* kTableSuffix = ".objects.csv";
constexpr const char* kLabelsSuffix = ".labels.tif";

struct Column {
  std::string name;
  Raster values;  // A number for each row, or one for each axis.
};

struct Objects {
  Raster count;  // One number, or one per image of a batch.
  Raster area, centroid, bbox;
  Raster names;  // The rows' labels, unless those are 1 to n.
  std::vector<Column> more;

  int64_t total() const;
};

// The fewest and the most objects of any image.
std::pair<int32_t, int32_t> count_range(const Raster& count);

// Rows for one image, which few need more of.
inline int64_t likely_table_rows(int64_t pixels) { return pixels / 128 + 16; }

// A batch's rows start with their image's number, which counts from `first_image`.
std::string table_header(const Objects& objects, bool is_batch);
std::string table_rows(const Objects& objects, std::optional<int64_t> first_image);
std::string object_table(const Objects& objects);

}  // namespace command
