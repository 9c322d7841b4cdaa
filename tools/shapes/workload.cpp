#include "tools/shapes/workload.h"

#include <algorithm>
#include <array>
#include <random>

#include "runtime/ops/conv/options.h"
#include "runtime/ops/quantile/options.h"
#include "runtime/ops/spot/options.h"
#include "tools/shapes/words.h"

namespace shapes {
namespace {

using foveal::check;
using foveal::Shape;
using foveal::Tensor;
using foveal::Type;

Shape operator+(Shape head, const Shape& tail) {
  head.insert(head.end(), tail.begin(), tail.end());
  return head;
}

Shape in_layout(int32_t layout, int64_t batch, int64_t channels, const Shape& size) {
  return layout == FOVEAL_CHANNELS_LAST ? Shape{batch} + size + Shape{channels}
                                        : Shape{batch, channels} + size;
}

double count_of(const Tensor& tensor) { return static_cast<double>(tensor.size()); }

class Builder {
 public:
  Builder(foveal::Context& context, const std::vector<std::string>& words, const MakeTensor& make)
      : context_(context), words_(words), make_(make) {}

  Workload conv() {
    foveal_conv_options options = foveal::ConvOptions();
    const int32_t batch = words_.number("batch", "1");
    const int32_t inputs = words_.number("in");
    const int32_t outputs = words_.number("out");
    const Shape size = words_.numbers("size", 0);
    if (size.size() > std::size(options.stride))
      throw std::invalid_argument("size may have 1 to 3 axes");
    const Shape kernel = words_.numbers("kernel", size.size());
    const auto per_axis = [&](const char* name, int32_t* field, int64_t lowest) {
      const Shape values =
          words_.numbers(name, size.size(), std::to_string(*field), {lowest, INT32_MAX});
      std::copy(values.begin(), values.end(), field);
    };
    per_axis("stride", options.stride, 1);
    per_axis("dilation", options.dilation, 1);
    if (words_.take_if("padding", "same")) {
      options.padding = FOVEAL_PADDING_SAME;
    } else {
      per_axis("padding", options.padding_before, 0);
      std::copy_n(options.padding_before, size.size(), options.padding_after);
    }
    options.groups = words_.number("groups", "1");
    words_.choose(options, {"layout", "padding_mode", "activation", "precision"});
    const Type type = words_.type({Type::kFloat32, Type::kFloat16, Type::kBfloat16});
    const bool has_bias = words_.choice("bias", {"yes", "no"}) == 0;
    words_.finish();
    if (inputs % options.groups != 0) throw std::invalid_argument("groups must divide in and out");

    const Tensor x = input("x", in_layout(options.layout, batch, inputs, size), type);
    const Tensor weight = input("weight", Shape{outputs, inputs / options.groups} + kernel, type);
    const foveal::ConvPlan plan(context_, weight, has_bias ? input("bias", {outputs}) : Tensor(),
                                options);
    const Tensor y = output("y", foveal_conv_plan_query, plan.get(), x.get());
    return done(
        [=](foveal_context* on) { return foveal_conv_plan_run(on, plan.get(), x.get(), y.get()); },
        y, 2 * count_of(y) * count_of(weight) / outputs);
  }

  Workload quantile() {
    foveal_quantile_options options = foveal::QuantileOptions();
    const Shape shape{words_.number("rows", "1"), words_.number("length")};
    const Type type = words_.type({Type::kFloat32, Type::kUint8, Type::kFloat64});
    std::vector<double> q(words_.number("quantiles", "1", {1, 4}));
    words_.choose(options, {"method", "nan_policy"});
    words_.finish();
    for (size_t i = 0; i < q.size(); ++i)
      q[i] = 0.95 * static_cast<double>(i + 1) / static_cast<double>(q.size());
    const Tensor x = input("x", shape, type);
    const Tensor y = output("y", foveal_quantile_query, x.get(), q.size(), &options);
    return done(
        [=](foveal_context* on) {
          return foveal_quantile(on, x.get(), q.data(), q.size(), y.get(), &options);
        },
        y);
  }

  // One step.
  Workload pyramid() {
    foveal_pyramid_options options = foveal::PyramidOptions();
    const Tensor images = read_images(options);
    words_.finish();
    const Planes planes = make_planes(images, 2, options);
    return done(
        [=](foveal_context* on) {
          return foveal_pyramid(on, images.get(), planes.levels.data(), 2, &options);
        },
        planes.handles[1]);
  }

  Workload foveate() {
    foveal_foveate_options options = foveal::FoveateOptions();
    const Tensor images = read_images(options);
    const int32_t count = words_.number("levels", {}, {1, FOVEAL_MAX_LEVELS});
    const int32_t gaze_count = words_.number("gazes", "1");
    const Shape patch = words_.numbers("patch", 2);
    options.patch_height = static_cast<int32_t>(patch[0]);
    options.patch_width = static_cast<int32_t>(patch[1]);
    words_.choose(options, {"kind", "mode"});
    words_.finish();

    foveal_pyramid_options building = foveal::PyramidOptions();
    building.layout = options.layout;
    building.kind = options.kind;
    const Planes planes = make_planes(images, count, building);
    check(foveal_pyramid(context_.get(), images.get(), planes.levels.data(), count, &building));
    const Tensor gazes = make_gazes({images.shape()[0], gaze_count, 5},
                                    static_cast<float>(std::max(patch[0], patch[1])));
    const Tensor patches =
        output("patches", foveal_foveate_query, planes.levels.data(), count, gazes.get(), &options);
    // Four taps from each of two levels, for each column of samples.
    const int columns = options.mode == FOVEAL_WARPED ? 4 : 1;
    Workload workload = done(
        [=, kept = images](foveal_context* on) {
          return foveal_foveate(on, planes.levels.data(), count, gazes.get(), patches.get(),
                                &options);
        },
        patches, count_of(patches) * columns * 4 * std::min(count, 2) * 2);
    workload.least_bytes = count_of(patches) * sizeof(float);  // The gazes settle what is read.
    return workload;
  }

  // spot's first step. The radius is ceil(3 sigma).
  Workload score() {
    foveal_spot_options options = foveal::SpotOptions();
    const Tensor images = read_images(options);
    const int32_t radius = words_.number("radius", "5", {0, 3 * foveal::kWidestDirect});
    words_.finish();
    options.sigma = std::max(0.0, (radius - 0.5) / 3);
    const Tensor score =
        output("score", foveal_spot_query, images.get(), &options, FOVEAL_OUTPUT_SCORE);
    auto outputs = foveal::defaults<foveal_spot_outputs>();
    outputs.score = score.get();
    return done(
        [=, kept = score](foveal_context* on) {
          return foveal_spot(on, images.get(), &outputs, &options);
        },
        score, count_of(score) * (6 * radius + 2));
  }

 private:
  struct Planes {
    std::vector<Tensor> handles;
    std::vector<foveal_tensor> levels;
  };

  template <typename Call>
  Workload done(const Call& call, const Tensor& result, double flops = 0) const {
    return {[call, on = context_.get()] { check(call(on)); }, result, bytes_,
            static_cast<double>(bytes_), flops};
  }

  Tensor tensor(const std::string& name, const foveal_spec& spec, const Fill& fill) {
    double count = 1;
    for (int axis = 0; axis < spec.ndim; ++axis) count *= static_cast<double>(spec.shape[axis]);
    if (count > INT32_MAX)
      throw std::invalid_argument("a tensor has 2^31 elements or more: " + name);
    bytes_ += static_cast<size_t>(count) * spec.dtype.bits / 8;
    return make_(name, spec, fill);
  }

  Tensor filled(const char* name, const Shape& shape, Type type, const Fill& fill) {
    foveal_spec spec{foveal::row_of(type).dtype, static_cast<int32_t>(shape.size()), {}};
    std::copy(shape.begin(), shape.end(), spec.shape);
    return tensor(name, spec, fill);
  }

  Tensor input(const char* name, const Shape& shape, Type type = Type::kFloat32) {
    return filled(name, shape, type, [&](void* elements, size_t bytes) {
      foveal::visit(type, [&](auto zero) {
        using Element = decltype(zero);
        // The sum of two uniform values: bell-shaped enough, and far quicker than a normal one.
        const auto draw = [&] { return static_cast<float>(random_()) * 0x1p-31F - 0.5F; };
        std::generate_n(static_cast<Element*>(elements), bytes / sizeof(Element), [&]() -> Element {
          if constexpr (std::is_floating_point_v<Element>) return draw() + draw();
          if (!foveal::is_half(type)) return static_cast<Element>(random_() >> 8);
          // Either sign, and a size from an eighth to 2.
          const bool is_brain = type == Type::kBfloat16;
          return static_cast<Element>((is_brain ? 0x3e00 : 0x3000) |
                                      (random_() >> 8 & (is_brain ? 0x81ff : 0x8fff)));
        });
      });
    });
  }

  template <typename Query, typename... Arguments>
  Tensor output(const std::string& name, Query query, Arguments... arguments) {
    foveal_spec spec{};
    check(query(arguments..., &spec));
    return tensor(name, spec, {});
  }

  template <typename Options>
  Tensor read_images(Options& options) {
    const int32_t batch = words_.number("batch", "1");
    const int32_t channels = words_.number("channels", "1");
    size_ = words_.numbers("size", 2);
    const Type type = words_.type(foveal::kImageTypes);
    words_.choose(options, {"layout"});
    return input("images", in_layout(options.layout, batch, channels, size_), type);
  }

  Planes make_planes(const Tensor& images, int32_t count, const foveal_pyramid_options& options) {
    Planes planes;
    for (int32_t level = 0; level < count; ++level) {
      const bool is_input = level == 0 && options.kind == FOVEAL_GAUSSIAN;
      planes.handles.push_back(is_input
                                   ? images
                                   : output("level_" + std::to_string(level), foveal_pyramid_query,
                                            images.get(), &options, level));
      planes.levels.push_back(*planes.handles.back().get());
    }
    return planes;
  }

  // Anywhere in the image, and wide enough that most pixels are subsampled.
  Tensor make_gazes(const Shape& shape, float patch) {
    return filled("gazes", shape, Type::kFloat32, [&](void* elements, size_t bytes) {
      using Gaze = std::array<float, 5>;
      const auto anywhere = [&](int axis) { return static_cast<float>(random_() % size_[axis]); };
      std::generate_n(static_cast<Gaze*>(elements), bytes / sizeof(Gaze), [&] {
        return Gaze{anywhere(1), anywhere(0), 0.75F * patch, 1.125F * patch, 0.5F};
      });
    });
  }

  foveal::Context& context_;
  Words words_;
  const MakeTensor& make_;
  Shape size_;  // Of the images.
  // NOLINTNEXTLINE(bugprone-random-generator-seed): every workload must hold the same values.
  std::minstd_rand random_{1};
  size_t bytes_ = 0;
};

}  // namespace

Workload make_workload(foveal::Context& context, const std::vector<std::string>& shape,
                       const MakeTensor& make) {
  const std::map<std::string, Workload (Builder::*)()> makers{{"conv", &Builder::conv},
                                                              {"foveate", &Builder::foveate},
                                                              {"pyramid", &Builder::pyramid},
                                                              {"quantile", &Builder::quantile},
                                                              {"score", &Builder::score}};
  return (Builder(context, {shape.begin() + 1, shape.end()}, make).*makers.at(shape.at(0)))();
}

}  // namespace shapes
