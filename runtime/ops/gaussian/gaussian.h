// The blur of gaussian and spot.
#pragma once

#include <array>
#include <optional>

#include "runtime/core/call.h"

namespace foveal {

using Sigmas = std::array<double, 3>;  // Along z, y and x.

// Checks `size.size()` of them, for an image or a volume of that size.
Sigmas read_sigmas(const char* name, const double* given, const Dims& size);

// What becomes of a blur: sign * (blur - base).
struct Finish {
  float sign = 1;
  std::optional<View> base;  // Dense, like the output and apart from it.
};

// `volumes` is (n, z, y, x), of a `read_type`, and not empty. `output` is dense, and of their real
// type.
void blur_volumes(Call& call, const View& volumes, const Sigmas& sigmas, const Finish& finish,
                  const View& output);

// The same for the mix of the channels of `images`, which is (n, c, y, x). Without `weights`, which
// have the output's type, that is their mean.
void blur_mix(Call& call, const View& images, const std::optional<View>& weights,
              const Sigmas& sigmas, const Finish& finish, const View& output);

// Replaces each missing pixel of dense (n, y, x) floats by an average of those that exist within
// `radius` (y, x), if any does.
void bridge_gaps(Call& call, const View& planes, const std::array<int64_t, 2>& radius,
                 const View& output);

}  // namespace foveal
