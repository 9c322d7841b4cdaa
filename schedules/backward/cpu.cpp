#include "schedules/backward/stages.h"

namespace foveal {
namespace {

// Knobs: rows per task.
Spread over_tasks(const Knobs& knobs) {
  return [rows = knobs["rows"]](const Halide::Func& func, std::vector<Halide::VarOrRVar> loops) {
    const Halide::Var task("task"), row("row");
    const Halide::VarOrRVar point = loops.front();
    loops.erase(loops.begin());
    fuse_all(func, loops, task)
        .split(task, task, row, rows, kGuard)
        .parallel(task)
        .never_partition_all();
    return Halide::LoopLevel(func, point);
  };
}

}  // namespace

void schedule_cpu(GazeGradient& p, const Knobs& knobs) { schedule_stages(p, over_tasks(knobs)); }
void schedule_cpu(LevelGradient& p, const Knobs& knobs) { schedule_stages(p, over_tasks(knobs)); }
void schedule_cpu(PyramidGradient& p, const Knobs& knobs) { schedule_stages(p, over_tasks(knobs)); }

}  // namespace foveal
