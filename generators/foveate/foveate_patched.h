// Patched sampling, as docs/foveation.md defines it: a fade between crops of two levels.
#pragma once

#include <Halide.h>

#include <vector>

#include "generators/common/knobs.h"
#include "generators/foveate/sampling.h"

namespace foveal {

// A pixel's two spots are its places in the two crops. `plan` is {the finer level, the other's
// share}.
struct PatchedSampling : Sampling {
  std::vector<Halide::RDom> crops;  // Per level: those that read it.

  explicit PatchedSampling(const Request& given) : Sampling(given, 2) {
    using Halide::cast;
    using Halide::select;
    plan(k, n) = {cast<int>(depth()), cast<float>(depth() - Halide::floor(depth()))};
    for (int axis = 0; axis < 2; ++axis)
      define_lookup(axis, offset_in_crop(axis, pixel, plan(k, n)[0] + spot));

    total(x, y, c, k, n) = 0.0f;
    for (int l = 0; l < most_levels(); ++l) {
      Halide::RDom& crop = crops.emplace_back(0, spots, "crop");
      const Expr own = plan(k, n)[0] + crop;
      const Expr share = select(crop == 0, 1.0f - plan(k, n)[1], plan(k, n)[1]);
      crop.where(l < request.level_count);
      crop.where(share > 0 && (own == l || (request.laplacian && own < l)));
      const Halide::Tuple across = lookup[0](x, crop, in_table(l), k, n);
      const Halide::Tuple down = lookup[1](y, crop, in_table(l), k, n);
      total(x, y, c, k, n) +=
          share * interpolated(down, [&](const Expr& row) {
            return interpolated(across, [&](const Expr& column) { return read(l, column, row); });
          });
    }
    define_output();
  }

 private:
  // A neighbour without a share is not read: it may be past the edge, or NaN.
  template <typename Value>
  static Expr interpolated(const Halide::Tuple& at, Value value) {
    return value(at[0]) * (1.0f - at[1]) + value(at[0] + Halide::select(at[1] > 0, 1, 0)) * at[1];
  }
};

void schedule_cpu(PatchedSampling& p, const Knobs& knobs);
void schedule_gpu(PatchedSampling& p, const Knobs& knobs);

}  // namespace foveal
