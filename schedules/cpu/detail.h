#pragma once

#include "generators/detail.h"
#include "schedules/cpu/row_by_row.h"

namespace foveal {

// Knobs: rows per task.
inline void schedule_cpu(Detail& p, const Knobs& knobs) { schedule_row_by_row(p, p.taller, knobs); }

}  // namespace foveal
