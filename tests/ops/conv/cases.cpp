// Cases of conv, of its plans and of im2col.
#include "tests/ops/conv/cases.h"

#include "tests/ops/conv/reference.h"
#include "tests/support/case.h"

namespace {

// An input, and a window to slide over it.
class WindowCase : public Case {
 protected:
  using Case::Case;

  foveal_conv_options options = defaults(foveal_conv_options_init);
  foveal_conv_options spelled_out{};  // With "same" as explicit padding.
  Exact x;                            // (n, c, ...)
  Shape kernel;
  const foveal_tensor* tensor = nullptr;
  bool has_batch = true;
  bool has_any_type = true, is_extreme = false;

  // `room` bounds the output's pixels, as the reference is slow.
  void draw(int64_t channels, int room) {
    const int axes = has_fixed_size() ? 2 : random.among({1, 2, 2, 3});
    has_batch = random.chance(0.7);
    options.layout = random.between(0, 1);
    options.padding = random.chance(0.3) ? FOVEAL_PADDING_SAME : FOVEAL_PADDING_EXPLICIT;
    options.padding_mode = random.between(0, 2);
    spelled_out = options;
    // Most variants need a plain window: square, with one stride and no dilation.
    const bool is_plain = random.chance(0.5);
    const int plain_kernel = random.among({1, 3, 3, axes < 3 ? 5 : 2, axes < 3 ? 7 : 3});
    const int plain_stride = random.among({1, 1, 2});
    Shape shape{has_batch ? side(3) * static_cast<int>(random.chance(0.98)) : 1, channels};
    for (int axis = 0; axis < axes; ++axis) {
      kernel.push_back(is_plain ? plain_kernel : side(axes == 1 ? 40 : 4));
      options.stride[axis] = is_plain ? plain_stride : side(5);
      options.dilation[axis] = is_plain ? 1 : side(3);
      const int output =
          axis + 1 < axes ? height(std::clamp(room / 8, 1, 20)) : width(std::min(room, 300));
      room = std::max(room / output, 1);
      shape.push_back(draw_axis(axis, output));
    }
    const auto usual = {kFloat32, kFloat32, kUint8, kUint16};
    const foveal_dtype dtype = has_any_type ? any_type(usual) : random.among(usual);
    is_extreme = has_any_type && random.chance(0.4);
    x = is_extreme ? extremes(shape, dtype) : noise(shape, dtype).as<long double>();
    if (!has_batch) x = x.at(0);
    tensor = input(x, dtype, in_layout(x.shape.size()));
    x.shape = shape;
  }

  // From channels first.
  std::vector<size_t> in_layout(size_t rank) const {
    const size_t channel = has_batch ? 1 : 0;
    return moving(rank, channel, options.layout == FOVEAL_CHANNELS_LAST ? rank - 1 : channel);
  }

 private:
  // Sets the padding, and gives an input's size for about that output.
  int64_t draw_axis(int axis, int output) {
    const int stride = spelled_out.stride[axis] = options.stride[axis];
    spelled_out.dilation[axis] = options.dilation[axis];
    const int reach = (static_cast<int>(kernel[axis]) - 1) * options.dilation[axis] + 1;
    int before = options.padding_before[axis] = random.between(0, reach + 1);
    int after = options.padding_after[axis] = random.chance(0.5) ? before : random.between(0, 3);
    int size = std::max((output - 1) * stride + random.between(1, stride), 1);
    if (options.padding == FOVEAL_PADDING_EXPLICIT) size += std::max(reach - 1 - before - after, 0);
    if (options.padding_mode == FOVEAL_PAD_REFLECT) {
      size = std::max({size, before + 1, after + 1, reach / 2 + 1});
    }
    if (options.padding == FOVEAL_PADDING_SAME) {
      const int total = std::max((size - 1) / stride * stride + reach - size, 0);
      before = total / 2;
      after = total - before;
    }
    spelled_out.padding_before[axis] = before;
    spelled_out.padding_after[axis] = after;
    return size;
  }
};

class ConvolutionCase : public WindowCase {
 public:
  ConvolutionCase(const Origin& origin, bool plans, bool draws_any_type)
      : WindowCase(origin), plans_(plans) {
    has_any_type = draws_any_type;
    options.groups = random.among({1, 1, 1, 2, 3, 8, has_fixed_size() ? 1 : side(40)});
    options.activation = random.between(0, 2);
    const bool is_thin = options.groups >= 8 || has_fixed_size() || random.chance(0.3);
    const bool is_single = is_thin && random.chance(0.6);
    const int inputs = is_single ? 1 : side(is_thin ? 4 : 36);
    const int outputs = is_single ? 1 : side(is_thin ? 4 : 70);
    draw(inputs * options.groups, std::max(12000 / (inputs * outputs * options.groups), 4));

    // Scaled as a network's are, so that relu6 leaves something to compare.
    const double scale = 3 / std::sqrt(inputs * size_of(kernel)) / largest_of(tensor->dtype);
    filters_ = parameter(weight_, Shape{outputs * options.groups, inputs} + kernel, scale);
    if (random.chance(0.6)) biases_ = parameter(bias_, {weight_.shape[0]}, 1);
    foveal_spec spec{};
    EXPECT_OK(foveal_conv_query(tensor, filters_, &options, &spec));
    result_ = output(spec);
  }

  foveal_status run(foveal_context* context) override {
    if (!plans_) return foveal_conv(context, tensor, filters_, biases_, *result_, &options);
    foveal_conv_plan* plan = nullptr;
    foveal_status status = foveal_conv_plan_create(context, filters_, biases_, &options, &plan);
    if (status == FOVEAL_OK) status = foveal_conv_plan_run(context, plan, tensor, *result_);
    const foveal_status destroyed = foveal_conv_plan_destroy(plan);
    return status == FOVEAL_OK ? destroyed : status;
  }

 protected:
  void check_outputs() const override {
    foveal_conv_options plain = spelled_out;
    plain.activation = FOVEAL_ACTIVATION_NONE;
    const bool is_wide = real_type(tensor->dtype) == kFloat64;
    const Exact expected = is_wide ? reference::conv(x, weight_, bias_.values, plain)
                                   : in_double(x, weight_, bias_, plain);
    const Exact sizes = sizes_of(expected, plain);
    const double bound = is_wide ? 1e-13 : 1e-5;
    const bool is_half = is_float(tensor->dtype) && tensor->dtype.bits == 16;
    EXPECT_TRUE(result_->get()->dtype == (is_half ? tensor->dtype : real_type(tensor->dtype)));
    Exact actual = result_->read_exact();
    actual = actual.permuted(inverse_of(in_layout(actual.shape.size())));
    if (!has_batch) actual.shape = Shape{1} + actual.shape;
    ASSERT_EQ(actual.shape, expected.shape);
    for (size_t i = 0; i < actual.values.size(); ++i) {
      const long double right = reference::activated(expected.values[i], options.activation);
      const auto limit = [&](int side) {
        const long double sum = right + side * bound * sizes.values[i];
        return is_half ? rounded_to(tensor->dtype, sum) : sum;
      };
      ASSERT_TRUE(actual.values[i] >= limit(-1) && actual.values[i] <= limit(1))
          << "element " << i << " of " << testing::PrintToString(actual.shape) << " is "
          << actual.values[i] << ", expected " << right << ", with a weight of "
          << testing::PrintToString(weight_.shape);
    }
  }

 private:
  // Which is quicker.
  static Exact in_double(const Exact& input, const Exact& weight, const Exact& bias,
                         const foveal_conv_options& plain) {
    return reference::conv(input.as<double>(), weight.as<double>(), bias.as<double>().values, plain)
        .as<long double>();
  }

  // Draws a weight or a bias. `values` become those that the sums are to use.
  const foveal_tensor* parameter(Exact& values, const Shape& shape, double scale) {
    const foveal_dtype dtype = is_extreme     ? any_type({kFloat32, kFloat64})
                               : has_any_type ? random.among({kFloat32, kFloat64})
                                              : kFloat32;
    // Any other pair of extremes could overflow.
    if (!is_float(dtype) && !is_float(tensor->dtype)) {
      values = extremes(shape, dtype);
    } else {
      values = random.normal(shape).as<long double>();
      for (long double& value : values.values) {
        value = rounded_to(dtype, static_cast<double>(value) * (is_extreme ? 3.3 : scale));
      }
    }
    const foveal_tensor* given = input(values, dtype);
    for (long double& value : values.values) value = rounded_to(real_type(tensor->dtype), value);
    return given;
  }

  // What the documented bound is a share of, for each sum.
  Exact sizes_of(const Exact& sums, const foveal_conv_options& plain) const {
    if (is_extreme) {  // Sums differ by many orders, and their terms may cancel.
      const auto magnitudes = [](Exact array) {
        for (long double& value : array.values) value = std::abs(value);
        return array;
      };
      return in_double(magnitudes(x), magnitudes(weight_), magnitudes(bias_), plain);
    }
    long double mean_square = 0;
    for (const long double sum : sums.values) mean_square += sum * sum / size_of(sums.shape);
    // The weights aim at a size of 2, which a few sums may miss by chance.
    return {sums.shape, std::vector(sums.values.size(), std::max(std::sqrt(mean_square), 2.0L))};
  }

  bool plans_;
  Exact weight_, bias_;
  const foveal_tensor *filters_ = nullptr, *biases_ = nullptr;
  const Tensor* result_ = nullptr;
};

class Im2colCase : public WindowCase {
 public:
  explicit Im2colCase(const Origin& origin) : WindowCase(origin) {
    draw(side(5), 200);
    kernel_size_.assign(kernel.begin(), kernel.end());
    foveal_spec spec{};
    EXPECT_OK(foveal_im2col_query(tensor, kernel_size_.data(), kernel.size(), &options, &spec));
    result_ = output(spec);
  }

  foveal_status run(foveal_context* context) override {
    return foveal_im2col(context, tensor, kernel_size_.data(), kernel.size(), *result_, &options);
  }

 protected:
  void check_outputs() const override {
    const Values expected = reference::im2col(x.as<double>(), kernel, spelled_out);
    EXPECT_TRUE(result_->get()->dtype == real_type(tensor->dtype));
    EXPECT_TRUE(matches(result_->read_values(), has_batch ? expected : expected.at(0)));
  }

 private:
  std::vector<int32_t> kernel_size_;
  const Tensor* result_ = nullptr;
};

}  // namespace

std::unique_ptr<Case> conv_case(const Case::Origin& origin) {
  return std::make_unique<ConvolutionCase>(origin, false, true);
}
std::unique_ptr<Case> conv_plan_case(const Case::Origin& origin) {
  Case::Origin another = origin;
  another.seed = ~origin.seed;
  return std::make_unique<ConvolutionCase>(another, true, true);
}
std::unique_ptr<Case> float32_conv_case(const Case::Origin& origin) {
  return std::make_unique<ConvolutionCase>(origin, false, false);
}
std::unique_ptr<Case> im2col_case(const Case::Origin& origin) {
  return std::make_unique<Im2colCase>(origin);
}
