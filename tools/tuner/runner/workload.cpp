#include "tools/tuner/runner/workload.h"

#include <algorithm>
#include <array>
#include <random>

#include "tools/support/pyramid.h"

namespace runner {
namespace {

using support::check;
using support::Pyramid;
using support::Raster;
using support::Tensor;

template <typename Options>
Options defaults(foveal_status (*init)(Options*, size_t)) {
  Options options;
  check(init(&options, sizeof options));
  return options;
}

class Builder {
 public:
  Builder(const support::Device& device, const Description& description)
      : device_(device), context_(device.context()), description_(description) {}

  Workload conv() {
    auto options = defaults(foveal_conv_options_init);
    options.layout = number("layout");
    options.groups = number("groups");
    options.padding_mode = number("padding_mode");
    options.activation = number("activation");
    const auto per_axis = [&](const char* name, int32_t* field) {
      std::copy(numbers(name).begin(), numbers(name).end(), field);
    };
    per_axis("stride", options.stride);
    per_axis("dilation", options.dilation);
    per_axis("before", options.padding_before);
    per_axis("after", options.padding_after);
    const Tensor x = input(numbers("x"));
    const Tensor weight = input(numbers("weight"));
    const Tensor bias = input({numbers("weight")[0]});
    foveal_conv_plan* made = nullptr;
    check(foveal_conv_plan_create(context_, weight.get(),
                                  number("bias") != 0 ? bias.get() : nullptr, &options, &made));
    const std::shared_ptr<foveal_conv_plan> plan(made, foveal_conv_plan_destroy);
    const Tensor y = output(foveal_conv_plan_query, made, x.get());
    return {[=, context = context_] {
              check(foveal_conv_plan_run(context, plan.get(), x.get(), y.get()));
            },
            y, bytes_};
  }

  Workload quantile() {
    std::vector<double> q(number("quantiles"));
    for (size_t i = 0; i < q.size(); ++i)
      q[i] = 0.95 * static_cast<double>(i + 1) / static_cast<double>(q.size());
    auto options = defaults(foveal_quantile_options_init);
    options.method = number("method");
    options.nan_policy = number("nan_policy");
    const Tensor x = input(numbers("x"), number("bytes"));
    const Tensor y = output(foveal_quantile_query, x.get(), q.size(), &options);
    return {[=, context = context_] {
              check(foveal_quantile(context, x.get(), q.data(), q.size(), y.get(), &options));
            },
            y, bytes_};
  }

  Workload pyramid() {
    const Pyramid step = make_pyramid(2, FOVEAL_GAUSSIAN);
    return {[step] { step.build(); }, step.planes()[1], bytes_};
  }

  Workload foveate() {
    const Pyramid built = make_pyramid(number("levels"), number("kind"));
    built.build();
    auto options = defaults(foveal_foveate_options_init);
    options.layout = number("layout");
    options.kind = number("kind");
    options.mode = number("mode");
    options.patch_height = numbers("patch")[0];
    options.patch_width = numbers("patch")[1];
    const Tensor gazes =
        make_gazes(static_cast<float>(std::max(options.patch_height, options.patch_width)));
    const Tensor patches =
        output(foveal_foveate_query, built.levels(), built.count(), gazes.get(), &options);
    return {[=, context = context_] {
              check(foveal_foveate(context, built.levels(), built.count(), gazes.get(),
                                   patches.get(), &options));
            },
            patches, bytes_};
  }

  Workload score() {
    auto options = defaults(foveal_spot_options_init);
    options.layout = number("layout");
    options.sigma = std::max(0.0, (number("radius") - 0.5) / 3);
    const Tensor images = input(numbers("x"), number("bytes"));
    const Tensor score = output(foveal_spot_query, images.get(), &options, FOVEAL_OUTPUT_SCORE);
    auto outputs = defaults(foveal_spot_outputs_init);
    outputs.score = score.get();
    return {[=, context = context_, keep = score] {
              check(foveal_spot(context, images.get(), &outputs, &options));
            },
            score, bytes_};
  }

 private:
  const std::vector<int64_t>& numbers(const std::string& name) const {
    return description_.at(name);
  }
  int32_t number(const std::string& name) const {
    return static_cast<int32_t>(numbers(name).at(0));
  }

  // `bytes` tells the type: 1 and 2 are unsigned integers.
  Tensor input(const std::vector<int64_t>& shape, int bytes = sizeof(float)) {
    const bool integers = bytes != sizeof(float);
    const foveal_dtype whole{FOVEAL_UINT, static_cast<uint8_t>(8 * bytes), 1};
    Raster raster(integers ? whole : support::kFloat32, shape);
    // The sum of two uniform values: bell-shaped enough, and far quicker to draw than a normal one.
    const auto draw = [&] { return static_cast<float>(random_()) * 0x1p-31F - 0.5F; };
    if (integers) {
      for (auto& byte : raster.bytes) byte = random_() >> 16;
    } else {
      std::generate_n(reinterpret_cast<float*>(raster.bytes.data()), raster.size(),
                      [&] { return draw() + draw(); });
    }
    bytes_ += raster.bytes.size();
    return {device_, raster};
  }

  template <typename Query, typename... Arguments>
  Tensor output(Query query, Arguments... arguments) {
    foveal_spec spec;
    check(query(arguments..., &spec));
    Tensor tensor(device_, spec);
    bytes_ += tensor.bytes();
    return tensor;
  }

  Pyramid make_pyramid(int count, int32_t kind) {
    auto options = defaults(foveal_pyramid_options_init);
    options.layout = number("layout");
    options.kind = kind;
    Pyramid made(device_, input(numbers("x"), number("bytes")), count, options);
    for (int level = kind == FOVEAL_GAUSSIAN ? 1 : 0; level < count; ++level)
      bytes_ += made.planes()[level].bytes();
    return made;
  }

  // Anywhere in the image, and wide enough that most pixels are subsampled.
  Tensor make_gazes(float patch) {
    Raster raster(support::kFloat32, {numbers("x")[0], number("gazes"), 5});
    auto* gaze = reinterpret_cast<float*>(raster.bytes.data());
    const auto anywhere = [&](int axis) {
      return static_cast<float>(random_() % numbers("size")[axis]);
    };
    for (size_t i = 0; i < raster.size(); i += 5) {
      const std::array<float, 5> values{anywhere(1), anywhere(0), 0.75F * patch, 1.125F * patch,
                                        0.5F};
      std::copy(values.begin(), values.end(), gaze + i);
    }
    return {device_, raster};
  }

  const support::Device& device_;
  foveal_context* context_;
  const Description& description_;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): every workload must hold the same values.
  std::minstd_rand random_{1};
  size_t bytes_ = 0;
};

}  // namespace

Workload make_workload(const support::Device& device, const std::string& kernel,
                       const Description& description) {
  const std::map<std::string, Workload (Builder::*)()> makers{{"conv", &Builder::conv},
                                                              {"foveate", &Builder::foveate},
                                                              {"pyramid", &Builder::pyramid},
                                                              {"quantile", &Builder::quantile},
                                                              {"score", &Builder::score}};
  return (Builder(device, description).*makers.at(kernel))();
}

}  // namespace runner
