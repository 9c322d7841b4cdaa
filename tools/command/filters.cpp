// foveal gaussian, background and threshold. Each takes every channel on its own.
#include <array>
#include <numeric>

#include "runtime/ops/threshold/options.h"
#include "tools/command/io/files.h"
#include "tools/command/operation.h"

namespace command {
namespace {

class Filter : public Operation {
 public:
  void prepare(Context& context, Inputs& /*inputs*/) override {
    require_within("--ndim", ndim(), 2, 3);
    apply(context, upload(context, Raster(io::kUint8, {1, 1, 1})));
  }

 protected:
  void add_ndim_option(Options& options) {
    options.add("--ndim", "2|3",
                "2 for an image or a batch, 3 for a volume (default for an image: 2)",
                [this](const std::string& text) { ndim_ = parse_number<int32_t>(text); });
  }
  int32_t ndim() const { return ndim_.value_or(2); }

  // With any channels as the last axis of the batch.
  Raster run(Context& context, Input& input, bool& moved_channels) const {
    if (!ndim_ && input.may_be_volume()) {
      throw std::runtime_error("it is a stack, of shape " + io::shape_text(input.shape()) +
                               "; pass --ndim 3 for a volume, --ndim 2 for a batch, or --axes");
    }
    Arranged arranged = input.arrange(ndim(), FOVEAL_GREY);
    moved_channels = arranged.is_channels_last;
    if (moved_channels) arranged.values = with_channels_moved(std::move(arranged.values), true);
    return download(context, apply(context, lend(context, arranged.values)));
  }

  // Writes a result in the image's shape.
  Result write(const std::string& name, Context& context, Input& input,
               OutputFiles& outputs) const {
    outputs.claim(name, {"." + name + ".npy"});
    bool moved_channels = false;
    Raster result = run(context, input, moved_channels);
    if (moved_channels) result = with_channels_moved(std::move(result), false);
    result = input.in_file_order(std::move(result));
    outputs.add("." + name + ".npy", io::write_npy, result);
    return array_result(result);
  }

 private:
  virtual Tensor apply(Context& context, const Tensor& image) const = 0;

  Raster with_channels_moved(Raster values, bool to_front) const {
    std::vector<size_t> order(values.shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.end() - ndim() - 1, order.end() - (to_front ? 1 : ndim()), order.end());
    return io::transposed(std::move(values), order);
  }

  std::optional<int32_t> ndim_;
};

class Gaussian : public Filter {
 public:
  void add_options(Options& options) override {
    options.set_examples({"foveal gaussian photo.png -o soft --sigma 2"});
    options.add_per_axis("--sigma", sigma_, "Of the blur: one number, or one per axis");
    options.require("--sigma");
    add_ndim_option(options);
  }

  Result process(Context& context, Input& input, OutputFiles& outputs) const override {
    return write("gaussian", context, input, outputs);
  }

 private:
  Tensor apply(Context& context, const Tensor& image) const override {
    return foveal::gaussian(context, image, for_each_axis("--sigma", sigma_, ndim()));
  }

  std::vector<double> sigma_;
};

class Background : public Filter {
 public:
  void add_options(Options& options) override {
    options.set_examples({"foveal background sky.jpg -o level --size 128"});
    options.add_per_axis("--size", size_, "A cell's side: one number, or one per axis");
    add_ndim_option(options);
  }

  Result process(Context& context, Input& input, OutputFiles& outputs) const override {
    return write("background", context, input, outputs);
  }

 private:
  Tensor apply(Context& context, const Tensor& image) const override {
    return foveal::background(context, image, for_each_axis("--size", size_, ndim()));
  }

  std::vector<int64_t> size_{64};
};

class Threshold : public Filter {
 public:
  void add_options(Options& options) override {
    options.set_examples({"foveal threshold coins.png --method otsu"});
    options.add(
        "--method", "auto|otsu|noise", "How the threshold is found",
        [this](const std::string& text) {
          const std::optional<int32_t> method = threshold_method(text);
          if (!method)
            throw std::invalid_argument("\"" + text + "\" is not one of auto, otsu, noise");
          options_.method = *method;
        },
        foveal::kThresholdNames.at(options_.method));
    options.add_fields(options_);
    add_ndim_option(options);
  }

  Result process(Context& context, Input& input, OutputFiles& /*outputs*/) const override {
    bool moved_channels = false;
    const Raster levels = run(context, input, moved_channels);
    Result result{"", {{"/shape", levels.shape}}};
    levels.with_elements([&](const auto* level) {
      if constexpr (std::is_floating_point_v<std::decay_t<decltype(*level)>>) {
        for (size_t i = 0; i < levels.size(); ++i) {
          result.text += (i > 0 ? " " : "") + number_text(level[i]);
          result.fields.push_back({"/thresholds/-", real_json(level[i])});
        }
      }
    });
    return result;
  }

 private:
  Tensor apply(Context& context, const Tensor& image) const override {
    foveal_threshold_options options = options_;
    options.ndim = ndim();
    return foveal::threshold(context, image, options);
  }

  foveal_threshold_options options_ = foveal::ThresholdOptions();
};

}  // namespace

std::optional<int32_t> threshold_method(const std::string& name) {
  for (const int32_t method :
       {FOVEAL_THRESHOLD_AUTO, FOVEAL_THRESHOLD_OTSU, FOVEAL_THRESHOLD_NOISE}) {
    if (name == foveal::kThresholdNames.at(method)) return method;
  }
  return {};
}

std::unique_ptr<Operation> make_gaussian() { return std::make_unique<Gaussian>(); }
std::unique_ptr<Operation> make_background() { return std::make_unique<Background>(); }
std::unique_ptr<Operation> make_threshold() { return std::make_unique<Threshold>(); }

}  // namespace command
