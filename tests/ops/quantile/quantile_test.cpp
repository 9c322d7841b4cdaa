#include <regex>

#include "tests/ops/quantile/fixture.h"
#include "tests/ops/quantile/reference.h"

namespace {

using testing::ElementsAre;
using testing::IsNan;

float special_value(Random& random) {
  const std::array special{0.0F,    -0.0F,    1e-45F,   -1e-45F,   3e-39F, 1.0F, 1.0F,
                           FLT_MAX, -FLT_MAX, INFINITY, -INFINITY, NAN,    -NAN, 1.0000001F};
  return special[random.between(0, special.size() - 1)];
}

// Every other row is normal. The rest have many ties, and special values among them.
Floats awkward(Random& random, const Shape& shape) {
  Floats rows = random.normal(shape);
  for (size_t i = 0; i < rows.values.size(); ++i) {
    float& value = rows.values[i];
    if (i / shape[1] % 2 == 1) value = value > 1 ? special_value(random) : std::round(4 * value);
  }
  return rows;
}

class QuantileTest : public QuantileFixture {
 protected:
  // `rows` is (row, element): what the tensor holds, in the order that the options reduce it.
  void check(const Tensor& x, const Floats& rows, const std::vector<double>& q) {
    const std::vector<float> actual = quantiles(x, q).values;
    ASSERT_EQ(actual.size(), q.size() * rows.shape[0]);
    for (int64_t row = 0; row < rows.shape[0]; ++row) {
      const std::vector<float> sorted = reference::sorted(rows.at(row).values, options.nan_policy);
      for (size_t i = 0; i < q.size(); ++i) {
        const float found = actual[i * rows.shape[0] + row];
        const float expected = reference::quantile_of_sorted(sorted, q[i], options.method);
        const bool same = found == expected && std::signbit(found) == std::signbit(expected);
        ASSERT_TRUE(same || (std::isnan(found) && std::isnan(expected)))
            << found << " for " << expected << ": row " << row << " of length " << rows.shape[1]
            << ", q " << q[i] << ", method " << options.method << ", policy " << options.nan_policy;
      }
    }
  }

  template <typename Element>
  void check_values(const Array<Element>& rows, const std::vector<double>& q,
                    int misalignment = 0) {
    check(upload(rows, misalignment), rows.template as<float>(), q);
  }

  // The threshold of spot without a blur is the one call that takes its rows to be smooth.
  void check_through_spot() {
    foveal_spot_options spot = defaults(foveal_spot_options_init);
    spot.sigma = 0;
    for (const int length : {1 << 20, 1100001}) {
      Random random(length);
      Floats rows = awkward(random, {2, length});
      for (float& value : rows.values) value = std::isinf(value) ? 0 : value;  // To spot, missing.
      std::sort(rows.values.begin(), rows.values.begin() + length);
      const Tensor images = upload(Floats({2, 1, 1, length}, rows.values), 1);
      for (const double q : {0.0, 0.37, 1.0}) {
        spot.q = q;
        const Tensor threshold = poisoned<float>({2});
        foveal_spot_outputs outputs = defaults(foveal_spot_outputs_init);
        outputs.threshold = threshold;
        ASSERT_OK(foveal_spot(context(), images, &outputs, &spot));
        const auto expected = [&](int row) {
          return reference::quantile(rows.at(row).values, q, FOVEAL_METHOD_LINEAR, FOVEAL_NAN_OMIT);
        };
        EXPECT_TRUE(matches(threshold.read<float>(), Floats({2}, {expected(0), expected(1)})));
      }
    }
  }

  // Over the middle axis. One too long for any kernel's strides takes a copy.
  template <typename Element>
  void check_strided_axis(int length = 1030) {
    const Array<Element> x = Random(5).noise<Element>({3, length, 37});
    static constexpr int32_t kAxis = 1;
    options.axes = &kAxis;
    options.axis_count = 1;
    check(upload(x, 1), {{3L * 37, length}, x.permuted({0, 2, 1}).template as<float>().values},
          {0.3, 0.5});
  }

  void check_stacks() {
    for (const int frames : {65, 101, 128, 129, 300, 513, 1024}) {
      options.method = frames % 5;
      check_strided_axis<uint8_t>(frames);
      check_strided_axis<uint16_t>(frames);
      check_strided_axis<int16_t>(frames);
      check_strided_axis<float>(frames);
    }
  }

  // Convolution repacks weights of any type to its own.
  template <typename Real>
  void check_as_a_weight(foveal_dtype dtype) {
    const long double value = rounded_to(dtype, dtype.code == FOVEAL_UINT ? 201 : -100.5);
    const Tensor weight(context(), device(), dtype, {1, 1, 1});
    weight.write_exact({{1, 1, 1}, {value}});
    const Tensor product = poisoned<Real>({1, 1});
    ASSERT_OK(foveal_conv(context(), upload(Array<Real>({1, 1}, {2})), weight, nullptr, product,
                          nullptr));
    EXPECT_THAT(product.read_exact().values, ElementsAre(2 * value));
  }
};

TEST_P(QuantileTest, EveryVariantMatchesReference) {
  const std::vector<std::string> names = variants_of("quantile");
  auto name = names.begin();
  for_each_variant("quantile", [&](const std::string& form) {
    const bool is_wide = (name++)->find(".float64.") != std::string::npos;
    if (form.find("smooth") != std::string::npos) return check_through_spot();
    if (form.find("strided") != std::string::npos) return check_stacks();
    std::smatch found;
    const bool is_bounded = std::regex_search(form, found, std::regex("(?:upto|full)([0-9]+)"));
    const int longest = is_bounded                     ? std::stoi(found[1])
                        : form.rfind("bisect", 0) == 0 ? 65536
                        : form.rfind("sliced", 0) == 0 ? 49000
                                                       : 70001;
    std::vector<int> lengths{longest, longest - 1, longest / 2 + 1, 1, 2, 3};
    if (longest > 257) lengths.insert(lengths.end(), {65, 255, 256, 257});
    if (longest > 4097) lengths.insert(lengths.end(), {4095, 4097});
    if (form.rfind("radix", 0) == 0) lengths.push_back(300001);
    if (form.find("long") != std::string::npos) lengths = {1 << 20, 1100001};
    const int misalignment = form.find("full") == std::string::npos ? 1 : 0;
    for (const int length : lengths) {
      const Shape shape{length < 5000 ? 2 + 20000 / (length + 50) : 2, length};
      Random random(length);
      const std::vector<double> several{0.95, 0, 0.5, 0.5001, 1, 0.25, 0.95, 0.01, 0.7, 0.3};
      for (const std::vector<double>& q : {several, {0.37}}) {
        options.nan_policy = random.between(0, 2);
        options.method = random.between(0, 1) * random.between(0, 4);
        if (is_wide) {
          const foveal_dtype dtype = random.among({kFloat64, kFloat64, kInt64, kUint64});
          check_exactly(awkward_rows(random, shape, dtype), dtype, q, misalignment);
          continue;
        }
        check_values(awkward(random, shape), q, misalignment);
        check_values(random.noise<uint8_t>(shape), q, misalignment);
        check_values(random.noise<uint16_t>(shape), q, misalignment);
        check_values(random.noise<int16_t>(shape), q, misalignment);
      }
    }
  });
}

TEST_P(QuantileTest, ManyQuantilesMatchReference) {
  const auto sweep = [&] {
    for (const int length : {65, 257, 4096, 4097, 70001}) {
      const Shape shape{length < 5000 ? 5 : 4, length};
      Random random(length);
      std::vector<double> q{1, 0, 0.5, 0.5};
      while (q.size() < 201) q.push_back(random.uniform(0, 1));
      for (const foveal_dtype dtype :
           {kUint8, kInt16, kUint16, kFloat32, kFloat64, kInt64, kUint64}) {
        options.nan_policy = random.between(0, 2);
        options.method = random.between(0, 4);
        check_exactly(awkward_rows(random, shape, dtype), dtype, q, 1);
      }
    }
  };
  if (on_gpu()) return sweep();
  for_each_variant("sorted_quantile", sweep);
}

TEST_P(QuantileTest, ReadsAStackOfFramesWhereItLies) {
  const int32_t axis = 1;
  options.axes = &axis;
  options.axis_count = 1;
  for (const int frames : {3, 9, 25, 64, on_gpu() ? 101 : 63}) {
    for (const int64_t batch : {1, 3}) {
      const Array<uint8_t> x = Random(frames).noise<uint8_t>({batch, frames, 11, 13});
      const Floats rows({batch * 11 * 13, frames}, x.permuted({0, 2, 3, 1}).as<float>().values);
      for (const Tensor& stack : {upload(x), upload(x.as<float>())}) {
        EXPECT_THAT(kernels_run_by([&] { check(stack, rows, {0.5, 0.9}); }),
                    ElementsAre("quantile"));
      }
    }
  }
}

TEST_P(QuantileTest, SeveralQuantilesShareOneRunOfTheKernel) {
  for (const int length : {20, 1000, 300000}) {
    const Floats rows = Random(length).normal({2, length});
    EXPECT_THAT(kernels_run_by([&] { check(upload(rows), rows, {0.1, 0.5, 0.9, 0.99}); }),
                ElementsAre("quantile"));
  }
}

TEST_P(QuantileTest, LongRowsTakeLittleScratch) {
  for (const Shape& shape : {Shape{1, 1 << 20}, Shape{6, 1 << 20}}) {
    const Tensor x = upload(Random(1).normal(shape));
    for (const std::vector<double>& q : {std::vector{0.95}, {0.1, 0.5, 0.9, 0.99}}) {
      const Tensor output = poisoned<float>({static_cast<int64_t>(q.size()), shape[0]});
      const size_t peak = peak_scratch([&](foveal_context* counted) {
        EXPECT_OK(foveal_quantile(counted, x, q.data(), q.size(), output, nullptr));
      });
      EXPECT_LT(peak, shape[0] * shape[1] * sizeof(float) / 10);
    }
  }
}

TEST_P(QuantileTest, EveryRepackingVariantKeepsTheValues) {
  for_each_variant("repack", [&] {
    check_strided_axis<uint8_t>();
    check_strided_axis<uint16_t>();
    check_strided_axis<int16_t>();
    check_strided_axis<float>();
    for (const foveal_dtype dtype : kEveryType) {
      Random random(1);
      const Exact rows = awkward_rows(random, {8, 70}, dtype);
      const int32_t axis = 0;
      options.axes = &axis;
      EXPECT_TRUE(is_exactly(exact_quantiles(rows.permuted({1, 0}), dtype, {0.3}),
                             reference::quantiles(rows, dtype, {0.3}, options)));
      check_as_a_weight<float>(dtype);
      check_as_a_weight<double>(dtype);
    }
    // Labelling widens int16, and convolution the other integers.
    foveal_label_outputs outputs = defaults(foveal_label_outputs_init);
    const Tensor labels = poisoned<int32_t>({1, 3});
    outputs.labels = labels;
    foveal_label_options cut = defaults(foveal_label_options_init);
    cut.use_threshold = 1;
    ASSERT_OK(
        foveal_label(context(), upload(Array<int16_t>({1, 3}, {256, -1, 1})), &outputs, &cut));
    EXPECT_THAT(labels.read<int32_t>().values, ElementsAre(1, 0, 2));
    const Tensor weight = upload(Floats({1, 1, 1}, {2}));
    for (const Tensor& signal :
         {upload(Array<uint8_t>({1, 2}, {255, 7})), upload(Array<uint16_t>({1, 2}, {255, 7}))}) {
      const Tensor doubled = poisoned<float>({1, 2});
      ASSERT_OK(foveal_conv(context(), signal, weight, nullptr, doubled, nullptr));
      EXPECT_THAT(doubled.read<float>().values, ElementsAre(510, 14));
    }
    // It also rounds to halves, where no variant takes them as they are.
    foveal_conv_options strided = defaults(foveal_conv_options_init);
    strided.stride[0] = 3;
    for (const foveal_dtype dtype : {kFloat16, kBfloat16}) {
      const Tensor signal(context(), device(), dtype, {1, 4}),
          doubled(context(), device(), dtype, {1, 2});
      signal.write_exact({{1, 4}, {255, 0, 0, 7}});
      ASSERT_OK(foveal_conv(context(), signal, weight, nullptr, doubled, &strided));
      EXPECT_THAT(doubled.read_exact().values, ElementsAre(510, 14));
    }
  });
}

TEST_P(QuantileTest, MatchesReferenceForEveryMethodAndPolicy) {
  Random random(6);
  for (const int length : {1, 2, 3, 6, 32, 67, 2000}) {
    Floats rows({40, length});
    for (float& value : rows.values) value = special_value(random);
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

TEST_P(QuantileTest, MatchesReferenceOnLongRowsThatASampleSaysLittleOf) {
  for (const int length : {49001, 700001}) {
    Random random(length);
    Floats rows = random.normal({4, length});
    for (int64_t row = 0; row < rows.shape[0]; ++row) {
      for (int i = 0; i < length; ++i) {
        float& value = rows(row, i);
        // Too few values for any sample, many ties, or a tight cluster among distant values.
        if (row % 4 == 1 && i % 997 != 0) value = NAN;
        if (row % 4 == 2) value = std::round(value * 20);
        if (row % 4 == 3 && std::abs(value) < 0.04F) value = 1e-3F + value * 1e-7F;
      }
    }
    options.nan_policy = FOVEAL_NAN_OMIT;
    const Tensor x = upload(rows, 1);
    for (const std::vector<double>& q : {std::vector{0.5, 0.0, 1.0}, {0.999}, {0.013, 0.49}})
      check(x, rows, q);
  }
}

// The windows of a signal that repeats hold the same values, and each shows a sample other ones. So
// among thousands, some samples miss the quantile.
TEST_P(QuantileTest, MatchesReferenceInEveryWindowOfOnePeriod) {
  for (const auto& [length, windows] : {std::pair{49001, 6000}, {700001, 200}}) {
    Floats signal = Random(length).normal({2 * int64_t{length}});
    std::copy_n(signal.values.begin(), length, signal.values.begin() + length);
    const std::vector<float> sorted = reference::sorted(
        std::vector(signal.values.begin(), signal.values.begin() + length), options.nan_policy);
    const Tensor x = upload(signal);
    const int64_t rows = on_gpu() ? windows : 3;
    for (int64_t first = 0; first < (on_gpu() ? 24000 : 3); first += rows) {
      const double q = 0.3 + 1e-5 * static_cast<double>(first);
      ASSERT_THAT(quantiles(x.view({rows, length}, {1, 1}, first), {q}).values,
                  testing::Each(reference::quantile_of_sorted(sorted, q, options.method)));
    }
  }
}

// Around the lengths that fill a GPU's teams of threads, in rows that are aligned and are not.
TEST_P(QuantileTest, MatchesReferenceWhereRowsFillTheirRegisters) {
  for (const int full : {384, 512, 768, 1024, 1536, 2048, 3072, 4096, 6144, 40960}) {
    for (const int length : {full - 8, full - 5, full - 4, full - 1, full, full + 1}) {
      Random random(length);
      options.nan_policy = length % 3;
      for (const int misalignment : {0, 1})
        check_values(awkward(random, {6, length}), {0, 0.37, 1}, misalignment);
    }
  }
}

TEST_P(QuantileTest, MatchesReferenceAtEverySmallLength) {
  for (int length = 1; length <= 300; ++length) {
    Random random(length);
    options.nan_policy = length % 3;
    check_values(awkward(random, {19, length}), {0.37});
    check_values(random.noise<int16_t>({3, length}), {0.5, 0.999});
  }
  const Floats many = Random(7).normal({300000, 5});
  check(upload(many), many, {0.6});
}

TEST_P(QuantileTest, InterpolatesExactly) {
  EXPECT_THAT(of_row({-1, 9}, {0.1}), ElementsAre(0.0F));
  EXPECT_THAT(of_row({-3e38F, 3e38F}, {0.5}), ElementsAre(0.0F));
  EXPECT_THAT(of_row({-1e8F, 1}, {1}), ElementsAre(1.0F));
  EXPECT_THAT(of_row({-INFINITY, INFINITY}, {0.5}), ElementsAre(IsNan()));
  options.nan_policy = FOVEAL_NAN_SANITIZE;
  EXPECT_THAT(of_row({4, INFINITY, 1}, {NAN, -3, 7}), ElementsAre(1.0F, 1.0F, FLT_MAX));
  EXPECT_THAT(of_row({}, {0.5}), ElementsAre(0.0F));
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
  EXPECT_REFUSED(run(poisoned<int32_t>({3, 2}), 1), FOVEAL_INVALID_TYPE, "output has type float32");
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
