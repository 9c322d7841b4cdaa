#include "schedules/backward/stages.h"

namespace foveal {
namespace {

// Knobs: rows of a flat Func per task.
Spread over_tasks(const Knobs& knobs) {
  const Halide::Var task("task"), row("row");
  const auto flat = [=, rows = knobs["rows"]](const Halide::Func& func, Loops loops) {
    if (loops.size() > 2) loops.erase(loops.begin());
    fuse_all(func, loops, task)
        .split(task, task, row, rows, kGuard)
        .parallel(task)
        .never_partition_all();
  };
  const auto by_rows = [=](Halide::Func func, const Loops& loops) {
    if (loops.size() > 3) func.parallel(loops[1]);  // For a single gaze.
    func.fuse(loops.end()[-2], loops.back(), task).parallel(task).never_partition_all();
    return Halide::LoopLevel(func, loops.front());
  };
  return {flat, by_rows, by_rows};
}

}  // namespace

void schedule_cpu(GazeGradient& p, const Knobs& knobs) {
  schedule_stages(p, over_tasks(knobs));
  for (Halide::Func& table : p.pair) schedule_places(table, p, over_tasks(knobs));
}

void schedule_cpu(LevelGradient& p, const Knobs& knobs) {
  const Halide::Var task("task");
  p.output.update().fuse(schedule_visits(p), p.n, task).parallel(task);
  schedule_stages(p, over_tasks(knobs), {p.column.in(), p.x});
}

void schedule_cpu(PyramidGradient& p, const Knobs& knobs) {
  over_tasks(knobs).flat(p.output, {p.x, p.y, p.c, p.n});
}

}  // namespace foveal
