#include "generators/select/select.h"
#include "schedules/common/directives.h"

// Knobs: threads per block and pixels per thread.
void foveal::schedule_gpu(Select& p, const Knobs& knobs) {
  const Halide::Var block("block"), thread("thread"), turn("turn");
  const int threads = knobs["threads"];
  for (auto [table, entry] :
       {std::pair{p.words, p.word}, {p.in_group, p.word}, {p.before, p.group}}) {
    table.compute_root()
        .gpu_tile(entry, block, thread, threads, kGuard)
        .gpu_blocks(p.n)
        .never_partition_all();
  }
  p.before.update().gpu_tile(p.n, block, thread, 32, kGuard).never_partition_all();
  p.count.gpu_tile(p.n, block, thread, 32, kGuard).never_partition_all();
  p.output.split(p.pixel, block, thread, threads * knobs["pixels"], kGuard)
      .split(thread, turn, thread, threads)
      .reorder(turn, thread)
      .unroll(turn)
      .gpu_threads(thread)
      .gpu_blocks(block, p.n)
      .never_partition_all();
}
