// Calls conv with a poisoned output.
#pragma once

#include "tests/ops/conv/reference.h"
#include "tests/support/backend.h"

inline double relative_error(const Floats& actual, const Array<double>& expected) {
  double error = 0;
  double norm = 0;
  for (size_t i = 0; i < expected.values.size(); ++i) {
    if (std::isnan(actual.values.at(i)) && std::isnan(expected.values[i])) continue;
    error += std::pow(actual.values.at(i) - expected.values[i], 2);
    norm += std::pow(expected.values[i], 2);
  }
  return error == 0 ? 0 : std::sqrt(error / norm);
}

inline foveal_dtype conv_type(foveal_dtype x) { return is_float(x) ? x : real_type(x); }

inline Exact rounded_to(foveal_dtype dtype, Exact values) {
  for (long double& value : values.values) value = rounded_to(dtype, value);
  return values;
}

// Whether each is the rounding of a sum that is within the bound for float32.
inline testing::AssertionResult rounds_from(foveal_dtype dtype, const Exact& actual,
                                            const Array<double>& expected) {
  double mean_square = 0;
  for (const double sum : expected.values)
    mean_square += std::isfinite(sum) ? sum * sum / size_of(expected.shape) : 0;
  const double slack = 1e-5 * std::max(std::sqrt(mean_square), 2.0);
  for (size_t i = 0; i < expected.values.size(); ++i) {
    const long double own = actual.values.at(i), sum = expected.values[i];
    if (std::isnan(sum)
            ? std::isnan(own)
            : own >= rounded_to(dtype, sum - slack) && own <= rounded_to(dtype, sum + slack)) {
      continue;
    }
    return testing::AssertionFailure()
           << "element " << i << " of " << testing::PrintToString(actual.shape) << " is " << own
           << ", expected " << sum;
  }
  return testing::AssertionSuccess();
}

class ConvFixture : public BackendTest {
 protected:
  foveal_conv_options options = defaults(foveal_conv_options_init);

  Floats convolve(const Tensor& x, const Floats& weight, const std::vector<float>& bias = {}) {
    const Tensor filters = upload(weight);
    const Tensor biases = upload(Floats({static_cast<int64_t>(bias.size())}, bias));
    foveal_spec spec{};
    EXPECT_OK(foveal_conv_query(x, filters, &options, &spec));
    const Tensor output = poisoned(spec);
    EXPECT_OK(foveal_conv(context(), x, filters, bias.empty() ? nullptr : biases.get(), output,
                          &options));
    return spec.dtype == kFloat32 ? output.read<float>() : output.read<double>().as<float>();
  }

  Tensor upload_as(foveal_dtype dtype, const Exact& values) const {
    const Tensor tensor(context(), device(), dtype, values.shape);
    tensor.write_exact(values);
    return tensor;
  }

  // Of the type that the rule gives.
  Exact convolve_exactly(const Tensor& x, const Tensor& weight, const foveal_tensor* bias) {
    foveal_spec spec{};
    EXPECT_OK(foveal_conv_query(x, weight, &options, &spec));
    EXPECT_TRUE(spec.dtype == conv_type(x.get()->dtype));
    const Tensor output = poisoned(spec);
    EXPECT_OK(foveal_conv(context(), x, weight, bias, output, &options));
    return output.read_exact();
  }

  // In the options' layout. `x` and the result are channels first, with a batch.
  Exact in_layout(const Exact& x, const Exact& weight, foveal_dtype dtype,
                  const std::vector<float>& bias = {}) {
    const size_t rank = x.shape.size();
    const auto order = moving(rank, 1, options.layout == FOVEAL_CHANNELS_LAST ? rank - 1 : 1);
    const Tensor biases = upload(Floats({static_cast<int64_t>(bias.size())}, bias));
    return convolve_exactly(upload_as(dtype, x.permuted(order)),
                            upload_as(conv_type(dtype), weight),
                            bias.empty() ? nullptr : biases.get())
        .permuted(inverse_of(order));
  }

  // In both types and both layouts.
  void check_halves(const Floats& x, const Floats& weight, const std::vector<float>& bias) {
    const auto in_both = [](const Floats& values) {
      return rounded_to(kFloat16, rounded_to(kBfloat16, values.as<long double>()));
    };
    const Exact pixels = in_both(x), taps = in_both(weight);
    const Array<double> expected =
        reference::conv(pixels.as<double>(), taps.as<float>(), bias, options);
    for (const foveal_dtype dtype : {kFloat16, kBfloat16}) {
      for (const int32_t layout : {FOVEAL_CHANNELS_LAST, FOVEAL_CHANNELS_FIRST}) {
        options.layout = layout;
        EXPECT_TRUE(rounds_from(dtype, in_layout(pixels, taps, dtype, bias), expected))
            << "type " << int{dtype.code} << ", layout " << layout;
      }
    }
  }
};
