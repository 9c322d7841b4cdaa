#pragma once

#include "runtime/core/call.h"

namespace foveal {

// `rows` is float32 (row, element), dense along rows and not empty. `output` is dense (row).
void quantile_of_rows(Call& call, const View& rows, double q, int32_t method, int32_t nan_policy,
                      const View& output);

}  // namespace foveal
