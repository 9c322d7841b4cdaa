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
// `values`, or their negatives. `thresholds` is dense (n), of its real type.
void find_thresholds(Call& call, const View& volumes, Type values, const Method& how,
                     const View& thresholds);

}  // namespace foveal
