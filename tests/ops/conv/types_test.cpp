// Every real type at its own value.
#include "tests/ops/conv/fixture.h"

namespace {

using testing::ElementsAre;

class ConvTypesTest : public ConvFixture {
 protected:
  using Numbers = std::vector<long double>;

  Tensor signal(foveal_dtype dtype, const Numbers& values) const {
    return upload_as(dtype, {{1, static_cast<int64_t>(values.size())}, values});
  }
  Tensor kernel(foveal_dtype dtype, const Numbers& values) const {
    return upload_as(dtype, {{1, 1, static_cast<int64_t>(values.size())}, values});
  }

  // By conv and by a plan, which must agree.
  Numbers result(const Tensor& x, const Tensor& weight, const foveal_tensor* bias = nullptr) {
    foveal_conv_plan* plan = nullptr;
    EXPECT_OK(foveal_conv_plan_create(context(), weight, bias, &options, &plan));
    foveal_spec spec{};
    EXPECT_OK(foveal_conv_plan_query(plan, x, &spec));
    const Tensor output = poisoned(spec);
    EXPECT_OK(foveal_conv_plan_run(context(), plan, x, output));
    const Exact direct = convolve_exactly(x, weight, bias);
    EXPECT_TRUE(matches(output.read_exact(), direct));
    EXPECT_OK(foveal_conv_plan_destroy(plan));
    return direct.values;
  }
};

TEST_P(ConvTypesTest, WideValuesKeepTheirDifferences) {
  for (const foveal_dtype dtype : {kInt32, kUint32, kInt64, kUint64, kFloat64}) {
    const Tensor x = signal(dtype, {1700000000, 1700000001, 1700000003});
    for (const foveal_dtype weights : {kInt8, kInt64, kBfloat16, kFloat32, kFloat64}) {
      EXPECT_THAT(result(x, kernel(weights, {-1, 1})), ElementsAre(1, 2));
    }
  }
  EXPECT_THAT(result(signal(kFloat64, {1e300, 1e-300}), kernel(kFloat32, {2})),
              ElementsAre(2e300, 2e-300));
}

TEST_P(ConvTypesTest, EveryPairOfTypesServes) {
  for (const foveal_dtype dtype : kEveryType) {
    for (const foveal_dtype other : kEveryType) {
      EXPECT_THAT(
          result(signal(dtype, {1, 1, 0}), kernel(other, {1, 1}), upload_as(other, {{1}, {1}})),
          ElementsAre(3, 2));
    }
  }
}

TEST_P(ConvTypesTest, TheImageDecidesHowWeightsAreRounded) {
  EXPECT_THAT(result(signal(kFloat32, {1}), kernel(kFloat64, {0.1})), ElementsAre(0.1F));
  EXPECT_THAT(result(signal(kInt32, {1}), kernel(kFloat64, {0.1})), ElementsAre(0.1));
  EXPECT_THAT(result(signal(kInt32, {1}), kernel(kInt32, {16777217})), ElementsAre(16777217));
  EXPECT_THAT(result(signal(kInt32, {0}), kernel(kFloat32, {1}), upload_as(kFloat64, {{1}, {0.1}})),
              ElementsAre(0.1));
}

TEST_P(ConvTypesTest, HalvesRoundNoWeight) {
  for (const foveal_dtype dtype : {kFloat16, kBfloat16}) {
    EXPECT_THAT(result(signal(dtype, {0x1p14, 0x1p14}), kernel(kFloat32, {1 + 0x1p-20, -1})),
                ElementsAre(0x1p-6));
    EXPECT_THAT(result(signal(dtype, {0x1p-14}), kernel(kFloat32, {0x1p20})), ElementsAre(64));
    // Also in a layer that tensor cores take.
    Exact x({64, 1}), weight({64, 64, 1});
    x(0, 0) = x(1, 0) = 0x1p14;
    weight(0, 0, 0) = 1 + 0x1p-20, weight(0, 1, 0) = -1;
    EXPECT_EQ(result(upload_as(dtype, x), upload_as(kFloat32, weight)).at(0), 0x1p-6);
  }
}

TEST_P(ConvTypesTest, EveryHalfComesBackAndEveryTieGoesToEven) {
  for (const foveal_dtype dtype : {kFloat16, kBfloat16}) {
    Numbers all;
    for (int bits = 0; bits < 1 << 16; ++bits) all.push_back(HalfFormat(dtype).value(bits));
    const Tensor x = signal(dtype, all);
    const Shape shape{1, 1 << 16};
    // These give every tie, and values that overflow or fall between the smallest.
    for (const long double factor : {1.0L, 1.5L, 1.25L, 0.375L}) {
      Exact expected(shape, all);
      for (long double& value : expected.values)
        value = rounded_to(dtype, rounded_to(kFloat32, value * factor));
      EXPECT_TRUE(matches(convolve_exactly(x, kernel(dtype, {factor}), nullptr), expected));
    }
  }
}

TEST_P(ConvTypesTest, AnActivationSeesAllOfAFloat64) {
  const Tensor x = signal(kFloat64, {-1e-300, 1e-300, 6 - 0x1p-50, 1e300, INFINITY, -INFINITY});
  options.activation = FOVEAL_ACTIVATION_RELU;
  EXPECT_THAT(result(x, kernel(kUint8, {1})),
              ElementsAre(0, 1e-300, 6 - 0x1p-50, 1e300, INFINITY, 0));
  options.activation = FOVEAL_ACTIVATION_RELU6;
  EXPECT_THAT(result(x, kernel(kUint8, {1})), ElementsAre(0, 1e-300, 6 - 0x1p-50, 6, 6, 0));
  EXPECT_TRUE(std::isnan(result(signal(kFloat64, {NAN}), kernel(kUint8, {1})).at(0)));
}

ON_EVERY_BACKEND(ConvTypesTest);

}  // namespace
