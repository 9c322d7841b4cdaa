// What the CPU's and the GPU's union-find stages share on the host.
#pragma once

#include <HalideRuntime.h>

#include "runtime/core/call.h"
#include "runtime/ops/label/job.h"

namespace foveal {

// Halide first asks an extern stage what part of its input it needs. True if this was that call.
bool answer_bounds_query(const ComponentJob& job, halide_buffer_t* mask,
                         const halide_buffer_t* count, int64_t rows);

// A table that takes from scratch the columns that its owner does not supply.
class WorkingTable {
 public:
  // Where statistics are gathered: the job's table, unless the job also chooses among all
  // components, of which an image has at most `most_components`.
  WorkingTable(const ComponentJob& job, int64_t images, int64_t most_components);
  // All in scratch, with the columns of `like`.
  WorkingTable(Call& call, const Table& like, int64_t rows);

  const Table& table() const { return table_; }

 private:
  void add_columns(Call& call, const Table& like, int64_t images);

  Table table_;
  Scratch<int32_t> area_, bbox_, first_;
  Scratch<double> centroid_;
};

}  // namespace foveal
