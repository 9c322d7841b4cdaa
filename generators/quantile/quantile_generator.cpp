#include <algorithm>
#include <vector>

#include "generators/common/kernel_generator.h"
#include "generators/quantile/quantile_bisect.h"
#include "generators/quantile/quantile_network.h"
#include "generators/quantile/quantile_radix.h"
#include "generators/quantile/quantile_sort.h"

namespace foveal {

// A form starts with a family. "network" takes any strides; "bisect", "block" and "radix" take
// dense rows. "block" is radix selection that leaves each row in one piece. "sliced" and
// "bracketed" are extern stages for a GPU. Then come:
//   q4, q8              how many quantiles a call may ask for, if more than one
//   upto8, upto16, ...  the longest row
//   full8, full32       the length of rows that are dense and aligned
//   staged              rows are dense, and a block loads its own through shared memory
//   smooth              a row is long and its neighbours alike, so most steps of a later pass
//                       can be left out
// Other tags only steer the choice of a default. The element float64 also stands for the 64-bit
// integers, in the output too.
class QuantileGenerator : public KernelGenerator<QuantileGenerator> {
 public:
  Input<Buffer<void, 3>> rows{"rows"};
  Input<double[kMostShares]> q{"q"};
  Input<int> method{"method"};
  Input<int> nan_policy{"nan_policy"};
  Input<int> offset{"offset"};
  Input<uint64_t> opaque_zero{"opaque_zero"};
  Input<int> workers{"workers", 1, 1, 1 << 16};  // CPU threads, or GPU multiprocessors.
  Output<Buffer<void, 3>> output{"output"};

  void configure() {
    rows.set_type(element);
    output.set_type(Float(element.value() == Float(64) ? 64 : 32));
  }

  void generate() {
    make_strided(rows);
    if (has_form("sliced") || has_form("bracketed")) return call_stage();
    const int shares = has_form("q8") ? 8 : has_form("q4") ? 4 : 1;
    const auto pick = [this, shares](const Expr& share) {
      Expr picked = known("q_0", q[0]);
      for (int i = 1; i < shares; ++i)
        picked = select(share == i, known("q_" + std::to_string(i), q[i]), picked);
      return picked;
    };
    const Ranks ranks(rows, {pick, known("method", method), known("nan_policy", nan_policy),
                             known("offset", offset), known("opaque_zero", opaque_zero)});
    const Expr all_workers = known("workers", workers);

    if (has_form("network")) {
      const std::vector<int> full = parsed_knobs().numbers_in("fullN");
      int wires = full.empty() ? 128 : full[0];
      for (const int most : parsed_knobs().numbers_in("uptoN")) wires = std::min(wires, most);
      const bool is_full = !full.empty() && full[0] == wires;
      if (has_form("staged")) rows.dim(0).set_stride(1);
      if (is_full) {
        rows.dim(0).set_stride(1).set_extent(wires);
        rows.set_host_alignment(16);
        for (const int axis : {1, 2}) rows.dim(axis).set_stride(rows.dim(axis).stride() / 4 * 4);
      }
      NetworkQuantile quantile(ranks, wires, is_full);
      finish(quantile, rows.dim(1).stride() == 1);
      return;
    }
    rows.dim(0).set_stride(1);
    if (has_form("bisect")) {
      BisectQuantile quantile(ranks, bisect_partition(parsed_knobs()));
      finish(quantile);
      return;
    }
    const Expr workers_per_row = (all_workers - 1) / (ranks.row_count() * rows.dim(2).extent()) + 1;
    RadixQuantile quantile(ranks, shares,
                           on_gpu() ? gpu_partition(ranks, workers_per_row, parsed_knobs())
                                    : cpu_partition(ranks, workers_per_row, parsed_knobs()));
    finish(quantile);
  }

 private:
  void call_stage() {
    using Halide::Internal::Call;
    const Expr shares = Call::make(Halide::type_of<double*>(), Call::make_struct,
                                   {q.begin(), q.end()}, Call::Intrinsic);
    Func stage("quantile");
    stage.define_extern("fvl_stage_quantile",
                        {Halide::user_context_value(), Expr(has_form("bracketed") ? 1 : 0), rows,
                         shares, Expr(method), Expr(nan_policy), Expr(offset)},
                        Float(32), 3, NameMangling::C, Halide::DeviceAPI::CUDA);
    output = stage;
    make_strided(output);
    output.dim(0).set_stride(1);
  }

  template <typename Algorithm, typename... Hints>
  void finish(Algorithm& quantile, const Hints&... hints) {
    output = quantile.output;
    make_strided(output);
    output.dim(0).set_stride(1);
    fix("rows", rows);
    fix("output", output);
    schedule_for_target(quantile, hints...);
  }
};

// Any number of quantiles, on the CPU. Forms: "dense" rows, which may also be "short".
class SortedQuantileGenerator : public KernelGenerator<SortedQuantileGenerator> {
 public:
  Input<Buffer<void, 3>> rows{"rows"};
  Input<Buffer<double, 1>> q{"q"};
  Input<int> method{"method"};
  Input<int> nan_policy{"nan_policy"};
  Input<int> offset{"offset"};
  Input<uint64_t> opaque_zero{"opaque_zero"};
  Output<Buffer<void, 3>> output{"output"};

  void configure() {
    rows.set_type(element);
    output.set_type(Float(element.value() == Float(64) ? 64 : 32));
  }

  void generate() {
    const auto pick = [this](const Expr& share) -> Expr { return q(share); };
    SortedQuantile quantile({rows, {pick, method, nan_policy, offset, opaque_zero}},
                            digit_bits(parsed_knobs()));
    output = quantile.output;
    make_dense(q);
    make_strided(rows);
    make_strided(output);
    rows.dim(0).set_stride(1);
    schedule_for_cpu(quantile);
  }
};

}  // namespace foveal

HALIDE_REGISTER_GENERATOR(foveal::QuantileGenerator, quantile)
HALIDE_REGISTER_GENERATOR(foveal::SortedQuantileGenerator, sorted_quantile)
