#include "runtime/ops/spot/patches.h"

#include <algorithm>

namespace foveal {
namespace {

int64_t used_gazes(const View& gazes, int64_t image) {
  constexpr int kRadius = 3;
  const float* rows = gazes.at(0, image).as<float>();
  int64_t used = 0;
  while (used < gazes.shape[1] && rows[used * gazes.shape[2] + kRadius] > 0) ++used;
  return used;
}

}  // namespace

// The kernel takes as long for an unused gaze as for any, but only a CPU's host can tell them.
void sample_used_gazes(Call& call, const Levels& levels, const View& gazes, const View& patches) {
  if (call.on_gpu()) return sample_patches(call, levels, gazes, patches, Mode::kWarpedOrBlank);
  const int64_t images = gazes.shape[0], most = gazes.shape[1];
  const int64_t patch = patches.size() / images / most;
  call.parallel_for(static_cast<int>(images), [&](int image) {
    auto* own = patches.at(0, image).as<float>();
    std::fill(own + used_gazes(gazes, image) * patch, own + most * patch, 0.0F);
  });
  for (int64_t first = 0, count = 1; first < images; first += std::exchange(count, 1)) {
    const int64_t used = used_gazes(gazes, first);
    while (first + count < images && used_gazes(gazes, first + count) == used) ++count;
    if (used == 0) continue;
    Levels some = levels;
    for (int level = 0; level < levels.count; ++level)
      some.views.at(level) = levels.views.at(level).slice(0, first, count);
    const auto part = [&](const View& view) {
      return view.slice(0, first, count).slice(1, 0, used);
    };
    sample_patches(call, some, part(gazes), part(patches), Mode::kWarpedOrBlank);
  }
}

}  // namespace foveal
