// foveal quantile.
#include <numeric>

#include "tools/command/io/files.h"
#include "tools/command/operation.h"

namespace command {
namespace {

class Quantile : public Operation {
 public:
  Quantile() { check(foveal_quantile_options_init(&options_, sizeof options_)); }

  void add_options(Options& options) override {
    options.set_examples({"foveal quantile *.png --q 0.01,0.5,0.99",
                          "foveal quantile frames.npy --q 0.5 --axis 0 -o median"});
    options.add_numbers("-q,--q", q_, "Shares from 0 to 1");
    options.require("--q");
    options.add_numbers("--axis", axes_,
                        "Reduce these axes and write the result (default: all, and print it)");
    options.add_choice("--method", options_.method,
                       {"linear", "lower", "higher", "nearest", "midpoint"}, "Between two values");
    options.add_choice("--nan-policy", options_.nan_policy, {"propagate", "omit", "sanitize"},
                       "What NaN does");
  }

  void prepare(const Device& device, Inputs& /*inputs*/) override {
    quantiles_of(device, Raster(support::kFloat32, {1}), {});
  }

  Result process(const Device& device, Raster contents, OutputFiles& outputs) const override {
    if (!contents.has_type({FOVEAL_INT, 16, 1})) contents = as_image(std::move(contents));
    Raster values = quantiles_of(device, contents, axes_);
    if (!axes_.empty()) {
      if (q_.size() == 1) values.shape.erase(values.shape.begin());
      outputs.add(".quantile.npy", io::write_npy, values);
      return array_result(values);
    }
    Result result;
    for (size_t i = 0; i < q_.size(); ++i) {
      result.text += (i > 0 ? " q" : "q") + number_text(q_[i]) + "=" + number_text(values.value(i));
      result.fields["quantiles"].push_back(float_json(values.value(i)));
    }
    return result;
  }

 private:
  // No axes means all.
  Raster quantiles_of(const Device& device, const Raster& values, std::vector<int32_t> axes) const {
    if (axes.empty()) {
      axes.resize(values.shape.size() + 1);  // Never empty, which would give a null pointer.
      std::iota(axes.begin(), axes.end(), 0);
      axes.pop_back();
    }
    foveal_quantile_options options = options_;
    options.axes = axes.data();
    options.axis_count = static_cast<int32_t>(axes.size());
    const Tensor x(device, values);
    foveal_spec spec;
    check(foveal_quantile_query(x.get(), q_.size(), &options, &spec));
    const Tensor result(device, spec);
    check(foveal_quantile(device.context(), x.get(), q_.data(), q_.size(), result.get(), &options));
    return result.download();
  }

  foveal_quantile_options options_{};
  std::vector<double> q_;
  std::vector<int32_t> axes_;
};

}  // namespace

std::unique_ptr<Operation> make_quantile() { return std::make_unique<Quantile>(); }

}  // namespace command
