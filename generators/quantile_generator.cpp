#include "generators/kernel_generator.h"
#include "generators/quantile.h"
#include "schedules/cpu/quantile.h"
#include "schedules/gpu/quantile.h"

namespace foveal {

// Form: "radix".
class QuantileGenerator : public KernelGenerator<QuantileGenerator> {
 public:
  Input<Buffer<float, 2>> rows{"rows"};
  Input<double> q{"q"};
  Input<int> method{"method"};
  Input<int> nan_policy{"nan_policy"};
  Input<uint64_t> opaque_zero{"opaque_zero"};
  Input<int> workers{"workers", 1, 1, 1 << 16};  // CPU threads, or GPU multiprocessors.
  Output<Buffer<float, 1>> output{"output"};

  void generate() {
    make_strided(rows);
    rows.dim(0).set_stride(1);
    const Expr length = rows.dim(0).extent();
    const Expr workers_per_row = (known("workers", workers) - 1) / rows.dim(1).extent() + 1;
    Quantile quantile(rows,
                      {known("q", q), known("method", method), known("nan_policy", nan_policy),
                       known("opaque_zero", opaque_zero)},
                      on_gpu() ? gpu_partition(length, workers_per_row, parsed_knobs())
                               : cpu_partition(length, workers_per_row, parsed_knobs()));
    output = quantile.output;
    make_dense(output);
    fix("rows", rows);
    fix("output", output);
    schedule_for_target(quantile);
  }
};

}  // namespace foveal

HALIDE_REGISTER_GENERATOR(foveal::QuantileGenerator, quantile)
