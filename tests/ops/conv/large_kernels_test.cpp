// The CPU takes large filters axis by axis or through a transform. Each sum must still be as good
// as a direct one, whatever lies outside its window.
#include "tests/ops/conv/fixture.h"
#include "tests/ops/conv/reference.h"

namespace {

using testing::Contains;
using testing::Not;

class LargeKernelsTest : public ConvFixture {
 protected:
  Random random{1};
  Exact bias;

  Exact drawn(const Shape& shape) { return random.normal(shape).as<long double>(); }

  // The product of a line for each axis of every channel.
  Exact separable(const Shape& shape, const std::function<long double()>& draw) {
    Exact weight({shape[0], 1}, std::vector<long double>(shape[0], 1));
    for (size_t axis = 2; axis < shape.size(); ++axis) {
      Exact lines({shape[0], shape[axis]}), wider(weight.shape + Shape{shape[axis]});
      for (long double& value : lines.values) value = draw();
      for (size_t i = 0; i < wider.values.size(); ++i) {
        const auto channel = static_cast<int64_t>(i) * shape[0] / size_of(wider.shape);
        wider.values[i] = weight.values[i / shape[axis]] * lines(channel, i % shape[axis]);
      }
      weight = wider;
    }
    return weight;
  }

  void pad(int before, int after) {
    std::fill_n(options.padding_before, 3, before);
    std::fill_n(options.padding_after, 3, after);
  }

  // `x` is (n, c, axes).
  void check(Exact x, Exact weight, foveal_dtype dtype, bool exactly = false) {
    for (long double& value : x.values) value = rounded_to(dtype, value);
    for (long double& value : weight.values) value = rounded_to(real_type(dtype), value);
    options.groups = static_cast<int32_t>(weight.shape[0]);
    const size_t rank = x.shape.size();
    const auto order = moving(rank, 1, options.layout == FOVEAL_CHANNELS_LAST ? rank - 1 : 1);
    const Tensor biases = upload_as(kFloat32, bias.values.empty() ? Exact({1}) : bias);
    const Exact found =
        convolve_exactly(upload_as(dtype, x.permuted(order)), upload_as(real_type(dtype), weight),
                         bias.values.empty() ? nullptr : biases.get())
            .permuted(inverse_of(order));
    const long double share = exactly ? 0 : real_type(dtype) == kFloat64 ? 1e-13 : 1e-5;
    // A step that is prime to the width comes to every column, and to most rows.
    const int64_t step =
        size_of(found.shape) * size_of(weight.shape) / weight.shape[0] > 10'000'000 ? 97 : 1;
    for (int64_t at = size_of(found.shape) - 1; at >= 0; at -= step) {
      const auto [sum, size] = sum_at(x, weight, found.shape, at);
      const long double expected = reference::activated(sum, options.activation);
      const long double actual = found.values[at];
      if (actual == expected || (std::isnan(actual) && std::isnan(expected))) continue;
      if (std::isfinite(size) && std::abs(actual - expected) <= share * size) continue;
      ADD_FAILURE() << "element " << at << " is " << actual << ", expected " << expected;
      break;
    }
  }

  void check_transformed(const Exact& x, const Exact& weight, foveal_dtype dtype,
                         bool exactly = false) {
    EXPECT_THAT(kernels_run_by([&] { check(x, weight, dtype, exactly); }),
                Contains("tile_product"));
  }

  void check_by_axis(const Exact& x, const Exact& weight, foveal_dtype dtype,
                     bool exactly = false) {
    EXPECT_THAT(kernels_run_by([&] { check(x, weight, dtype, exactly); }),
                Contains("conv").Times(x.shape.size() - 2));
  }

 private:
  // The sum, and that of its terms' magnitudes.
  std::pair<long double, long double> sum_at(const Exact& x, const Exact& weight,
                                             const Shape& output, int64_t at) const {
    std::vector<int64_t> places{0};  // In the plane, or -1.
    int64_t scale = 1;
    for (size_t axis = output.size() - 1; axis >= 2; --axis) {
      std::vector<int64_t> more;
      for (int64_t tap = 0; tap < weight.shape[axis]; ++tap) {
        const int64_t own = reference::padded_index(at % output[axis] * options.stride[axis - 2] +
                                                        tap * options.dilation[axis - 2] -
                                                        options.padding_before[axis - 2],
                                                    x.shape[axis], options.padding_mode);
        for (const int64_t inner : places)
          more.push_back(own < 0 || inner < 0 ? -1 : own * scale + inner);
      }
      places = std::move(more);
      scale *= x.shape[axis];
      at /= output[axis];
    }
    const int64_t channel = at % output[1];
    long double sum = bias.values.empty() ? 0 : bias.values[channel], size = std::abs(sum);
    for (size_t tap = 0; tap < places.size(); ++tap) {
      if (places[tap] < 0) continue;
      const long double term =
          weight.values[channel * places.size() + tap] * x.values[at * scale + places[tap]];
      sum += term;
      size += std::abs(term);
      if (std::isnan(sum)) break;  // Sums of NaN are slow in this type.
    }
    return {sum, size};
  }
};

TEST_P(LargeKernelsTest, EveryTransformVariantMatchesReference) {
  for (const std::string kernel : {"spectrum", "tile_product"}) {
    const std::vector<std::string> names = variants_of(kernel);
    auto name = names.begin();
    for_each_variant(kernel, [&](const std::string& form) {
      const foveal_dtype dtype =
          (name++)->find("float64") != std::string::npos ? kFloat64 : kFloat32;
      pad(3, 10);
      options.padding_mode = random.between(0, 2);
      if (form == "side256") {
        check(drawn({1, 1, 300, 431}), drawn({1, 1, 40, 33}), dtype);
      } else {
        check(drawn({1, 1, 301, 600}), drawn({1, 1, 20, 258}), dtype);
      }
    });
  }
}

TEST_P(LargeKernelsTest, ATransformTakesBatchesChannelsAndEveryOption) {
  pad(20, 9);
  bias = drawn({2});
  for (options.layout = 0; options.layout < 2; ++options.layout) {
    for (options.padding_mode = 0; options.padding_mode < 3; ++options.padding_mode) {
      options.activation = options.padding_mode;
      Exact weight = drawn({2, 1, 31, 36});
      for (long double& value : weight.values) value /= 10;
      check_transformed(drawn({3, 2, 190, 230 + options.padding_mode}), weight, kFloat32);
    }
  }
}

TEST_P(LargeKernelsTest, WhatLiesOutsideAWindowDoesNotReachIt) {
  pad(17, 17);
  const Shape image{1, 1, 320, 470}, kernel{1, 1, 35, 35};
  for (const foveal_dtype dtype : {kFloat32, kFloat64}) {
    for (const long double intruder : {1.0L, 1e30L, HUGE_VALL, static_cast<long double>(NAN)}) {
      SCOPED_TRACE(intruder);
      // Zeros on the left, then values that are tiny beside those on the right.
      Exact x = drawn(image);
      for (size_t i = 0; i < x.values.size(); ++i)
        x.values[i] *= i % 470 < 100 ? 0 : i % 470 < 180 ? 1e-20 : 1;
      x(0, 0, 50, 50) = x(0, 0, 300, 400) = intruder;
      check_transformed(x, drawn(kernel), dtype);
      check_by_axis(x, separable(kernel, [&] { return random.uniform(-1, 1); }), dtype);
    }
  }
}

TEST_P(LargeKernelsTest, SumsOfIntegersStayExact) {
  pad(20, 20);
  Exact disc({1, 1, 41, 41});
  for (int i = 0; i < 41 * 41; ++i)
    disc.values[i] = std::hypot(i / 41 - 20, i % 41 - 20) <= 20 ? 1 : 0;
  const Exact mask({1, 1, 300, 400}, random.mask({1, 300, 400}, 0.002, 3).as<long double>().values);
  for (const foveal_dtype dtype : {kUint8, kFloat32, kInt32}) {
    // A mask's zeros need no direct sums either.
    EXPECT_THAT(kernels_run_by([&] { check(mask, disc, dtype, true); }),
                testing::AllOf(Contains("tile_product"), Not(Contains("conv"))));
    check_by_axis(mask, separable(disc.shape, [&] { return 1 << random.between(0, 3); }), dtype,
                  true);
  }
  check_transformed(random.noise<int32_t>(mask.shape).as<long double>(), disc, kInt32, true);
}

TEST_P(LargeKernelsTest, ExtremeMagnitudesKeepTheirAccuracy) {
  for (const long double scale : {1e-200L, 1e200L}) {
    Exact x = drawn({1, 1, 300, 400}), weight = drawn({1, 1, 35, 35});
    for (long double& value : x.values) value *= scale;
    check_transformed(x, weight, kFloat64);
    for (long double& value : weight.values) value /= scale;
    check(x, weight, kFloat64);
  }
}

TEST_P(LargeKernelsTest, PassesTakeEveryOptionAndThreeAxes) {
  for (int round = 0; round < 24; ++round) {
    SCOPED_TRACE(round);
    const int channels = random.among({1, 1, 3, 4, 9});
    const bool is_volume = round % 3 == 0;
    pad(random.between(0, 5), random.between(0, 5));
    options.layout = random.between(0, 1);
    options.padding_mode = random.between(0, 2);
    options.activation = random.between(0, 2);
    options.stride[0] = random.between(1, 2);
    options.dilation[0] = random.between(1, 2);
    bias = drawn({channels});
    const Shape image = Shape{2, channels} + (is_volume ? Shape{24, 14, 20} : Shape{70, 45});
    const Shape kernel = Shape{channels, 1} + (is_volume ? Shape{8, 7, 9} : Shape{17, 21});
    const auto draw = [&] { return random.chance(0.1) ? 0 : random.uniform(-1, 1); };
    check_by_axis(drawn(image), separable(kernel, draw), random.among({kFloat32, kFloat64}));
  }
}

TEST_P(LargeKernelsTest, AKernelThatIsNearlyAProductIsNotTakenForOne) {
  Exact impulse({1, 1, 41, 41});
  impulse(0, 0, 20, 20) = 1;
  for (const long double change : {0.0L, 1 + 1e-4L}) {
    Exact weight = separable({1, 1, 21, 21}, [&] { return random.uniform(0.01, 1); });
    weight(0, 0, 3, 7) *= change;
    check(impulse, weight, kFloat32);
  }
}

ON_BACKENDS(LargeKernelsTest, "baseline", "avx2", "avx512");

}  // namespace
