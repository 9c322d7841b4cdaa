// The watershed's rounds on the CPU. Threads take strips of rows.
#include <algorithm>

#include "runtime/core/call.h"
#include "runtime/ops/watershed/flood.h"

namespace foveal {
namespace {

// Below this many pixels or regions, a task is not worth waking a thread for.
constexpr int64_t kSmallestTask = 1 << 14;
constexpr int64_t kLine = 16;  // Counters so far apart share no cache line.

template <typename Height>
class Rounds {
 public:
  Rounds(Call& call, const FloodJob& job)
      : call_(call),
        job_(job),
        rows_(job.images * job.size.rows()),
        strips_(tasks_for(job.pixels())),
        rims_(make_scratch<int32_t>(call, job.pixels())),
        rim_sizes_(make_scratch<int32_t>(call, strips_ * kLine)),
        offered_(make_scratch<int32_t>(call, job.most_minima())) {}

  void run() {
    for_each_place([](const Flood<Height>& flood, const Place& at, int /*strip*/) {
      flood.write(at.pixel, flood.descend(at));
    });
    for_each_place([](const Flood<Height>& flood, const Place& at, int /*strip*/) {
      shorten(flood, at.pixel);
    });
    std::fill_n(rim_sizes_.get(), strips_ * kLine, 0);
    for_each_place([&](const Flood<Height>& flood, const Place& at, int strip) {
      if (offer(flood, at)) rim_of(strip)[rim_sizes_[strip * kLine]++] = at.pixel;
    });
    while (offered_count_ > 0) next_round();
    for_each_place([](const Flood<Height>& flood, const Place& at, int /*strip*/) {
      flood.finish(at.pixel, flood.parent(at.pixel) < 0 ? -1 : flood.root_of(at.pixel));
    });
  }

 private:
  int tasks_for(int64_t items) const {
    return static_cast<int>(std::clamp<int64_t>(items / kSmallestTask, 1, 8L * call_.workers()));
  }
  static int32_t share(int64_t items, int task, int tasks) {
    return static_cast<int32_t>(items * task / tasks);
  }
  int32_t* rim_of(int strip) const {
    return rims_.get() + int64_t{share(rows_, strip, strips_)} * job_.size.width;
  }

  template <typename Visit>
  void for_each_place(Visit visit) {
    call_.parallel_for(strips_, [&](int strip) {
      const FloodJob job = job_;  // A copy, which the stores cannot be taken to change.
      const Flood<Height> flood(job);
      for (int32_t row = share(rows_, strip, strips_); row < share(rows_, strip + 1, strips_);
           ++row) {
        for (Place at = Place::of_row(job.size, row); at.x < job.size.width; ++at.x, ++at.pixel)
          visit(flood, at, strip);
      }
    });
  }

  template <typename Visit>
  void for_each_offered(Visit visit) {
    const int tasks = tasks_for(offered_count_);
    call_.parallel_for(tasks, [&](int task) {
      std::for_each(offered_.get() + share(offered_count_, task, tasks),
                    offered_.get() + share(offered_count_, task + 1, tasks), visit);
    });
  }

  // Points the whole path at its root.
  static void shorten(const Flood<Height>& flood, int32_t pixel) {
    int32_t above = flood.parent(pixel);
    if (above < 0) return;
    for (const int32_t root = flood.root_of(above); above != root; above = flood.parent(pixel)) {
      flood.write(pixel, root);
      pixel = above;
    }
  }

  // False if the pixel has no edge to offer, now or later.
  bool offer(const Flood<Height>& flood, const Place& at) {
    const auto edge = flood.edge_out(at);
    if (edge.exists() && flood.offer(edge)) offered_[atomic::add(offered_count_, 1)] = edge.root;
    return edge.exists();
  }

  void next_round() {
    const Flood<Height> flood(job_);
    for_each_offered([&](int32_t root) { flood.join(root); });
    for_each_offered([&](int32_t root) { shorten(flood, root); });
    offered_count_ = 0;
    call_.parallel_for(strips_, [&](int strip) {
      int32_t* rim = rim_of(strip);
      const int32_t* end = std::remove_if(rim, rim + rim_sizes_[strip * kLine], [&](int32_t pixel) {
        return !offer(flood, Place::of(job_.size, pixel));
      });
      rim_sizes_[strip * kLine] = static_cast<int32_t>(end - rim);
    });
  }

  Call& call_;
  const FloodJob& job_;
  const int32_t rows_;
  const int strips_;
  const Scratch<int32_t> rims_, rim_sizes_;  // Each strip's pixels that may still offer an edge.
  const Scratch<int32_t> offered_;           // The roots of the regions that have one.
  int32_t offered_count_ = 0;
};

}  // namespace

void flood_on_cpu(Call& call, FloodJob job) {
  const Scratch<uint64_t> edges = make_scratch<uint64_t>(call, job.pixels());
  job.first_edges = edges.get();
  if (job.type == Heights::kFloat32) return Rounds<float>(call, job).run();
  if (job.type == Heights::kFloat64) return Rounds<double>(call, job).run();
  Rounds<int64_t>(call, job).run();
}

}  // namespace foveal
