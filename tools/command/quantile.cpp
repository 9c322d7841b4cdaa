// foveal quantile.
#include <numeric>

#include "runtime/ops/quantile/options.h"
#include "tools/command/io/files.h"
#include "tools/command/operation.h"

namespace command {
namespace {

template <typename Number>
JsonEntry::Value exact_json(Number number) {
  if constexpr (std::is_floating_point_v<Number>) {
    return real_json(number);
  } else {
    return std::conditional_t<std::is_signed_v<Number>, int64_t, uint64_t>{number};
  }
}

class Quantile : public Operation {
 public:
  void add_options(Options& options) override {
    options.set_examples({"foveal quantile *.png --q 0.01,0.5,0.99",
                          "foveal quantile frames.npy --q 0.5 --axis 0 -o median"});
    options.add_numbers("-q,--q", q_, "Shares from 0 to 1");
    options.require("--q");
    options.add_numbers("--axis", axes_,
                        "Reduce these axes and write the result (default: all, and print it)");
    options.add_fields(options_);
  }

  void prepare(Context& context, Inputs& /*inputs*/) override {
    quantiles_of(context, upload(context, Raster(io::kFloat32, {1})), {});
  }

  Result process(Context& context, Input& input, OutputFiles& outputs) const override {
    if (!axes_.empty()) outputs.claim("quantile", {".quantile.npy"});
    const Raster contents = input.take_to_reduce(axes_);
    Raster values = quantiles_of(context, lend(context, contents), axes_);
    if (!axes_.empty()) {
      if (q_.size() == 1) values.shape.erase(values.shape.begin());
      outputs.add(".quantile.npy", io::write_npy, values);
      return array_result(values);
    }
    Result result;
    values.with_elements([&](const auto* value) {
      for (size_t i = 0; i < q_.size(); ++i) {
        const auto number = +value[i];
        result.text += (i > 0 ? " q" : "q") + number_text(q_[i]) + "=" + number_text(number);
        result.fields.push_back({"/quantiles/-", exact_json(number)});
      }
    });
    return result;
  }

 private:
  // No axes means all.
  Raster quantiles_of(Context& context, const Tensor& x, std::vector<int32_t> axes) const {
    if (axes.empty()) {
      axes.resize(x.shape().size() + 1);  // Never empty, which would give a null pointer.
      std::iota(axes.begin(), axes.end(), 0);
      axes.pop_back();
    }
    foveal_quantile_options options = options_;
    options.axes = axes.data();
    options.axis_count = static_cast<int32_t>(axes.size());
    check_result(foveal_quantile_query, x.get(), q_.size(), &options);
    return download(context, foveal::quantile(context, x, q_, options));
  }

  foveal_quantile_options options_ = foveal::QuantileOptions();
  std::vector<double> q_;
  std::vector<int32_t> axes_;
};

}  // namespace

std::unique_ptr<Operation> make_quantile() { return std::make_unique<Quantile>(); }

}  // namespace command
