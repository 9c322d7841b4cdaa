#include "tests/reference/quantile.h"

#include "tests/support/backend.h"

namespace {

using Floats = Array<float>;
using testing::ElementsAre;
using testing::IsNan;

class QuantileTest : public BackendTest {
 protected:
  foveal_quantile_options options = defaults(foveal_quantile_options_init);

  Floats quantiles(const Tensor& x, const std::vector<double>& q) {
    foveal_spec spec{};
    EXPECT_OK(foveal_quantile_query(x, q.size(), &options, &spec));
    const Tensor output = poisoned(spec);
    EXPECT_OK(foveal_quantile(context(), x, q.data(), q.size(), output, &options));
    return output.read<float>();
  }

  std::vector<float> of_row(const std::vector<float>& row, const std::vector<double>& q) {
    return quantiles(upload(Floats({static_cast<int64_t>(row.size())}, row)), q).values;
  }

  // `rows` is (row, element): what the tensor holds, in the order that the options reduce it.
  void check(const Tensor& x, const Floats& rows, const std::vector<double>& q) {
    const std::vector<float> actual = quantiles(x, q).values;
    ASSERT_EQ(actual.size(), q.size() * rows.shape[0]);
    for (size_t i = 0; i < actual.size(); ++i) {
      const auto row = static_cast<int64_t>(i) % rows.shape[0];
      const double share = q[i / rows.shape[0]];
      const float expected =
          reference::quantile(rows.at(row).values, share, options.method, options.nan_policy);
      const bool same = actual[i] == expected && std::signbit(actual[i]) == std::signbit(expected);
      ASSERT_TRUE(same || (std::isnan(actual[i]) && std::isnan(expected)))
          << actual[i] << " for " << expected << ": row " << row << " of length " << rows.shape[1]
          << ", q " << share << ", method " << options.method << ", policy " << options.nan_policy;
    }
  }

  // Over the middle axis, which takes a copy.
  template <typename Element>
  void check_strided_axis() {
    const Array<Element> x = Random(5).noise<Element>({3, 50, 37});
    const int32_t axis = 1;
    options.axes = &axis;
    options.axis_count = 1;
    check(upload(x, 1), {{3L * 37, 50}, x.permuted({0, 2, 1}).template as<float>().values}, {0.3});
  }
};

TEST_P(QuantileTest, EveryVariantMatchesReference) {
  for_each_variant("quantile", [&] {
    for (const int length : {1, 2, 255, 256, 257, 4095, 4097, 150001}) {
      const Floats rows = Random(length).normal({2, length});
      check(upload(rows, 1), rows, {0, 0.5, 0.95, 1});
    }
  });
}

TEST_P(QuantileTest, EveryRepackingVariantKeepsTheValues) {
  for_each_variant("repack", [&] {
    check_strided_axis<uint8_t>();
    check_strided_axis<uint16_t>();
    check_strided_axis<int16_t>();
    check_strided_axis<float>();
    // Only labelling copies narrow integers without widening them.
    const foveal_label_outputs none = defaults(foveal_label_outputs_init);
    for (const Tensor& image : {upload(Array<uint8_t>({2, 3}, {1, 0, 0, 0, 0, 7})),
                                upload(Array<uint16_t>({2, 3}, {256, 0, 0, 0, 0, 7}))}) {
      const Tensor labels = poisoned<int32_t>({3, 2});
      foveal_label_outputs outputs = none;
      outputs.labels = labels;
      ASSERT_OK(foveal_label(context(), image.permuted({1, 0}), &outputs, nullptr));
      EXPECT_THAT(labels.read<int32_t>().values, ElementsAre(1, 0, 0, 0, 0, 2));
    }
  });
}

TEST_P(QuantileTest, MatchesReferenceForEveryMethodAndPolicy) {
  const std::vector<float> special{0.0F,      -0.0F, 1e-45F,  -1e-45F,   3e-39F,
                                   1,         1,     FLT_MAX, -FLT_MAX,  INFINITY,
                                   -INFINITY, NAN,   -NAN,    1.0000001F};
  Random random(6);
  for (const int length : {1, 2, 3, 6, 67}) {
    Floats rows({40, length});
    for (float& value : rows.values) value = special[random.between(0, special.size() - 1)];
    const Tensor x = upload(rows);
    for (options.nan_policy = 0; options.nan_policy <= FOVEAL_NAN_SANITIZE; ++options.nan_policy) {
      for (options.method = 0; options.method <= FOVEAL_METHOD_MIDPOINT; ++options.method) {
        check(x, rows, {0, 0.25, 0.5, 0.7, 1});
      }
    }
  }
}

TEST_P(QuantileTest, MatchesReferenceOnRowsOfFewValues) {
  Floats rows({3, 70000});
  for (int i = 0; i < 70000; ++i) {
    rows(0, i) = 0.9F;
    rows(1, i) = i < 35000 ? -1e30F : 2;  // The median's neighbours differ in their first digit.
    rows(2, i) = 1 + static_cast<float>(i) * FLT_EPSILON;
  }
  check(upload(rows), rows, {0.01, 0.5, 0.777});
}

TEST_P(QuantileTest, MatchesReferenceAtEverySmallLength) {
  for (int length = 1; length <= 67; ++length) {
    const Floats rows = Random(length).normal({3, length});
    check(upload(rows), rows, {0.37});
  }
  const Floats many = Random(7).normal({4500, 5});  // More than one launch takes.
  check(upload(many), many, {0.6});
}

TEST_P(QuantileTest, InterpolatesExactly) {
  EXPECT_THAT(of_row({-1, 9}, {0.1}), ElementsAre(0.0F));
  EXPECT_THAT(of_row({-3e38F, 3e38F}, {0.5}), ElementsAre(0.0F));
  EXPECT_THAT(of_row({-1e8F, 1}, {1}), ElementsAre(1.0F));
  EXPECT_THAT(of_row({1, 2, INFINITY, INFINITY}, {0, 1}), ElementsAre(1.0F, INFINITY));
  EXPECT_THAT(of_row({1, 2, INFINITY}, {0.5}), ElementsAre(2.0F));
  EXPECT_THAT(of_row({-INFINITY, INFINITY}, {0.5}), ElementsAre(IsNan()));
  EXPECT_THAT(of_row({1, NAN, 3}, {0.5}), ElementsAre(IsNan()));
  options.nan_policy = FOVEAL_NAN_OMIT;
  EXPECT_THAT(of_row({1, NAN, 3}, {0.5}), ElementsAre(2.0F));
  EXPECT_THAT(of_row({NAN, NAN}, {1}), ElementsAre(IsNan()));
  options.nan_policy = FOVEAL_NAN_SANITIZE;
  EXPECT_THAT(of_row({4, INFINITY, 1}, {NAN, -3, 7}), ElementsAre(1.0F, 1.0F, FLT_MAX));
  EXPECT_THAT(of_row({}, {0.5}), ElementsAre(0.0F));
}

TEST_P(QuantileTest, KeepsRanksPastFloatPrecision) {
  std::vector<float> row(16777218);
  row[12345] = 1;
  EXPECT_THAT(of_row(row, {1}), ElementsAre(1.0F));
}

TEST_P(QuantileTest, ReducesSeveralAxes) {
  const Floats x = Random(8).normal({2, 3, 4, 5, 6, 2});
  const std::array<int32_t, 3> axes{-2, 0, 2};
  options.axes = axes.data();
  options.axis_count = 3;
  const Tensor tensor = upload(x);
  check(tensor, {{30, 48}, x.permuted({1, 3, 5, 0, 2, 4}).values}, {0.2, 0.9});
  EXPECT_THAT(quantiles(tensor, {0.2, 0.9}).shape, ElementsAre(2, 3, 5, 2));
}

TEST_P(QuantileTest, RefusesBadRequestsAndWritesNothing) {
  const Tensor x = upload(Floats({3, 2}));
  const Tensor output = poisoned<float>({2, 3});
  const auto run = [&](const Tensor& input, double second_q) {
    const std::array<double, 2> q{0.5, second_q};
    return foveal_quantile(context(), input, q.data(), q.size(), output, &options);
  };
  EXPECT_REFUSED(run(x, NAN), FOVEAL_INVALID_ARGUMENT, "q is nan");
  EXPECT_REFUSED(run(x, -0.5), FOVEAL_INVALID_ARGUMENT, "q is -0.5");
  EXPECT_REFUSED(run(x, 1.5), FOVEAL_INVALID_ARGUMENT, "q is 1.5");
  EXPECT_REFUSED(run(x.view({3, 0}, {}), 1), FOVEAL_INVALID_ARGUMENT, "empty row");
  EXPECT_REFUSED(run(poisoned<int32_t>({3, 2}), 1), FOVEAL_INVALID_TYPE, "x has type int32");
  const int32_t axis = 2;
  options.axes = &axis;
  options.axis_count = 1;
  EXPECT_REFUSED(run(x, 1), FOVEAL_INVALID_ARGUMENT, "axis is 2");
  EXPECT_TRUE(output.is_untouched());
  options = defaults(foveal_quantile_options_init);
  EXPECT_OK(run(x, 1));
}

ON_EVERY_BACKEND(QuantileTest);

}  // namespace
