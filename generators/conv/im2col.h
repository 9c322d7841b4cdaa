// The column matrix, stored whole.
#pragma once

#include "generators/common/knobs.h"
#include "generators/conv/columns.h"

namespace foveal {

struct Im2col : Columns {
  Halide::Var tap{"tap"};
  Halide::Func output{"unfolded"};

  Im2col(const Halide::ImageParam& input, const Window& window, bool vectors_along_x)
      : Columns(input, window, {false, false, vectors_along_x}) {
    const Halide::Expr width = window.axes[0].kernel;
    const Halide::Expr height = window.axes[1].kernel;
    output(x, y, z, tap, ci, n) =
        columns(x, y, z, ci, tap % width, tap / width % height, tap / width / height, 0, n);
  }
};

void schedule_cpu(Im2col& p, const Knobs& knobs);
void schedule_gpu(Im2col& p, const Knobs& knobs);

}  // namespace foveal
