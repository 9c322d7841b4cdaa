#pragma once

#include "runtime/core/call.h"

namespace foveal {

constexpr int64_t kNoiseStep = 8;

struct Method {
  int32_t method;  // Otsu's, auto or noise.
  double snr;
  int64_t step = kNoiseStep;  // Between two pixels whose noise is independent.
};

// `volumes` is dense (n, z, y, x), of a `read_type`, and not empty. It holds values of the type
// `values`, or their negatives. `thresholds` is dense (n), of its real type. So are any
// `quartiles`: the noise times kQuartileOfNoise, or NaN for an image too small to have any.
void find_thresholds(Call& call, const View& volumes, Type values, const Method& how,
                     const View& thresholds, const std::optional<View>& quartiles = {});
// The same quartiles alone.
void find_quartiles(Call& call, const View& volumes, int64_t step, const View& quartiles);

}  // namespace foveal
