#include "tests/ops/conv/reference.h"
#include "tests/ops/quantile/reference.h"
#include "tests/ops/spot/fixture.h"
#include "tests/ops/spot/reference.h"

namespace {

using testing::Each;
using testing::ElementsAre;

class SpotTest : public SpotFixture {
 protected:
  std::vector<float> channel_weights;  // What options.channel_weights holds.

  // `images` is (n, c, y, x).
  template <typename Element>
  Tensor in_layout(const Array<Element>& images) const {
    return upload(options.layout == FOVEAL_CHANNELS_LAST ? images.permuted({0, 2, 3, 1}) : images,
                  1);
  }

  template <typename Element>
  void check_score(const Array<Element>& images, const Array<double>& score) const {
    SCOPED_TRACE(testing::PrintToString(images.shape) + " sigma " + std::to_string(options.sigma));
    const double range = std::is_integral_v<Element> ? std::numeric_limits<Element>::max() : 1;
    for (int64_t n = 0; n < images.shape[0]; ++n) {
      const Array<double> mix =
          reference::mix_of(images.at(n).template as<double>(),
                            {channel_weights.begin(), channel_weights.end()}, options);
      const double rounding = sizeof(Element) == 8 ? 1e-14 : 2e-6;
      const bool is_wide = std::max(options.sigma, options.background_sigma) > 8;
      EXPECT_TRUE(matches(score.at(n), reference::Scored(mix, options).like(score.at(n)),
                          (is_wide ? 5e-4 : rounding) * range));
    }
  }

  template <typename Element>
  void check_score_alone(const Shape& shape, bool has_gap = false) const {
    Array<Element> images = Random(shape[3]).noise<Element>(shape);
    if constexpr (std::is_floating_point_v<Element>) {
      if (has_gap) images(0, 0, 5, 5) = NAN;
    }
    using Real = std::conditional_t<sizeof(Element) == 8, double, float>;
    const Tensor score = poisoned<Real>({shape[0], shape[2], shape[3]});
    foveal_spot_outputs outputs = defaults(foveal_spot_outputs_init);
    outputs.score = score;
    ASSERT_OK(foveal_spot(context(), in_layout(images), &outputs, &options));
    check_score(images, score.read_values());
  }

  // Each step is checked against the reference applied to spot's own previous step.
  void check(const Array<uint8_t>& images) const {
    const Outputs outputs = spot(in_layout(images));
    const Floats scores = outputs.score.read<float>();
    check_score(images, scores.as<double>());
    for (int64_t n = 0; n < images.shape[0]; ++n) {
      SCOPED_TRACE("image " + std::to_string(n));
      const Floats score = scores.at(n);
      const float threshold = outputs.threshold.read<float>()(n);
      ASSERT_EQ(threshold, reference::quantile(score.values, options.q, FOVEAL_METHOD_LINEAR,
                                               FOVEAL_NAN_OMIT));
      const reference::Labelling expected = reference::label_above(score, threshold, options);
      const reference::Table table(expected.components, options.max_components);
      ASSERT_EQ(outputs.count.read<int32_t>()(n), expected.components.size());
      EXPECT_TRUE(matches(outputs.labels.read<int32_t>().at(n), expected.labels));
      EXPECT_TRUE(matches(outputs.area.read<int32_t>().at(n), table.area));
      EXPECT_TRUE(matches(outputs.bbox.read<int32_t>().at(n), table.bbox));
      EXPECT_TRUE(matches(outputs.centroid.read<double>().at(n), table.centroid));
      check_chosen(outputs, n, expected.components);
      check_patches(outputs, n, images.at(n));
    }
  }

 private:
  void check_chosen(const Outputs& outputs, int64_t n,
                    const std::vector<reference::Component>& all) const {
    const reference::Chosen chosen(all, options);
    const reference::Table table(chosen.components, options.top_k);
    EXPECT_EQ(outputs.chosen.read<int32_t>().at(n).values, chosen.labels);
    EXPECT_TRUE(matches(outputs.chosen_area.read<int32_t>().at(n), table.area));
    EXPECT_TRUE(matches(outputs.chosen_bbox.read<int32_t>().at(n), table.bbox));
    EXPECT_TRUE(matches(outputs.gazes.read<float>().at(n), chosen.gazes));
  }

  void check_patches(const Outputs& outputs, int64_t n, const Array<uint8_t>& image) const {
    const Floats read = outputs.patches.read<float>().at(n);
    const Floats patches =
        options.layout == FOVEAL_CHANNELS_LAST ? read.permuted({0, 3, 1, 2}) : read;
    const Floats gazes = outputs.gazes.read<float>().at(n);
    for (int64_t c = 0; c < image.shape[0]; ++c) {
      const auto levels = reference::pyramid(image.at(c).as<double>(), 6);
      for (int k = 0; k < options.top_k; ++k) {
        if (gazes(k, 3) == 0) {
          EXPECT_THAT(patches.at(k).values, Each(0));
          continue;
        }
        const reference::Sampler sampler(levels, &gazes(k, 0), options.patch_size,
                                         options.patch_size);
        EXPECT_LT(reference::patch_error(patches.at(k).at(c), sampler.patch()), 255e-5)
            << "patch " << k;
      }
    }
  }
};

TEST_P(SpotTest, EveryScoreVariantMatchesReference) {
  for_each_variant("score", [&](const std::string& form) {
    const bool has_gap = form.find("gated") != std::string::npos;
    const double usual = form == "grey_upto12" ? 3 : form == "grey_upto24" ? 7 : 1.5;
    for (const double sigma : {usual, 0.0}) {
      options.sigma = sigma;
      for (const int channels : {1, 2, 3}) {
        options.background_sigma = channels == 1 && sigma < 1 ? 1.5 : 0;
        options.layout = channels == 2 ? FOVEAL_CHANNELS_FIRST : FOVEAL_CHANNELS_LAST;
        check_score_alone<uint8_t>({2, channels, 21, 140});
        check_score_alone<uint16_t>({1, channels, 9, 40});
        check_score_alone<float>({1, channels, 70, 33}, has_gap);
        check_score_alone<double>({1, channels, 11, 270}, has_gap);
      }
    }
  });
}

TEST_P(SpotTest, ScoreMatchesReferenceAtEverySmallSizeAndAnySigma) {
  for (const auto& [height, width] : tail_sizes())
    check_score_alone<uint8_t>({1, 1, height, width});
  options.dark = 1;
  for (const double sigma : {0.0, 1e-9, 1.4, 7.0, 128.0}) {
    options.sigma = sigma;
    check_score_alone<uint16_t>({1, 1, 12, 600});
    check_score_alone<double>({1, 1, 5, 300});
  }
}

TEST_P(SpotTest, WeighsTheChannelsAndSubtractsTheBackground) {
  for (const int channels : {1, 3, 4}) {
    channel_weights = {-0.5F, 0.25F, 0, 0.125F};
    const Floats reversed({4}, {channel_weights.rbegin(), channel_weights.rend()});
    const Tensor weights = upload(reversed).view({channels}, {-1}, 3);
    options.channel_weights = weights;
    options.background_sigma = 4 * channels;
    options.dark = channels % 2;
    for (options.layout = 0; options.layout < 2; ++options.layout) {
      check_score_alone<uint8_t>({2, channels, 70, 150});
    }
  }
}

TEST_P(SpotTest, AWeightMakesTheScoreItsConvolution) {
  Random random(1);
  foveal_conv_options same = defaults(foveal_conv_options_init);
  same.padding_mode = FOVEAL_PAD_REPLICATE;
  same.padding_before[0] = same.padding_before[1] = same.padding_after[0] = 1;
  same.padding_after[1] = 2;
  for (const int channels : {1, 3}) {
    const Array<uint8_t> images = random.noise<uint8_t>({2, channels, 19, 75});
    const Floats weight = random.normal({1, channels, 3, 4});
    const Tensor filter = upload(weight);
    options.weight = filter;
    for (int turn = 0; turn < 4; ++turn) {
      options.layout = turn % 2;
      options.dark = turn / 2;
      Array<double> expected = reference::conv(images.as<double>(), weight, {}, same);
      expected.shape = {2, 19, 75};
      for (double& value : expected.values) value *= options.dark != 0 ? -1 : 1;
      EXPECT_TRUE(matches(spot(in_layout(images)).score.read<float>(), expected, 255e-5));
    }
  }
}

TEST_P(SpotTest, MatchesReferenceAtAQuantile) {
  options.q = 0.95;
  for_each_variant("aim", [&] { check(Random(1).noise<uint8_t>({1, 1, 300, 530})); });
}

TEST_P(SpotTest, MatchesReferenceWithOtherOptions) {
  options.layout = FOVEAL_CHANNELS_LAST;
  options.sigma = 2.5;
  options.dark = 1;
  options.q = 0.7;
  options.connectivity = 4;
  options.max_area = 400;
  options.clear_border = 1;
  options.top_k = 150;  // More than there are.
  options.patch_size = 5;
  options.extent = 2;
  check(Random(2).noise<uint8_t>({3, 3, 90, 280}));
}

TEST_P(SpotTest, ChoosesAmongAllComponentsAndBreaksTiesByLabel) {
  options.sigma = 0;
  options.q = 0.8;
  options.min_area = 1;
  options.patch_size = 1;
  options.max_components = 3;
  for (const int top_k : {0, 1, 1500}) {
    options.top_k = top_k;
    check(Random(3).noise<uint8_t>({2, 1, 200, 300}));
  }
}

TEST_P(SpotTest, FindsNothingInAFlatImage) {
  options.min_area = 1;
  for (const double sigma : {1.5, 2.0}) {
    options.sigma = sigma;
    const Outputs outputs = spot(upload(Array<float>({1}, {0.7F})).view({131, 1111}, {0, 0}));
    EXPECT_THAT(outputs.count.read<int32_t>().values, ElementsAre(0));
    EXPECT_THAT(outputs.patches.read<float>().values, Each(0));
  }
}

TEST_P(SpotTest, ARegionWithoutDataIsLeftOutOfTheQuantile) {
  Floats image = Random(4).noise<float>({40, 40});
  std::fill_n(&image(30, 0), 400, NAN);
  options.q = 0.95;
  const Outputs outputs = spot(upload(image));
  const std::vector<float> score = outputs.score.read<float>().values;
  EXPECT_EQ(std::count_if(score.begin(), score.end(), [](float v) { return std::isnan(v); }), 400);
  EXPECT_THAT(outputs.threshold.read<float>().values,
              ElementsAre(reference::quantile(score, 0.95, FOVEAL_METHOD_LINEAR, FOVEAL_NAN_OMIT)));
}

TEST_P(SpotTest, EmptyInputSucceeds) {
  EXPECT_THAT(spot(upload(Floats({0, 3, 8, 8}))).count.read<int32_t>().shape, ElementsAre(0));
  const Outputs outputs = spot(upload(Floats(Shape{0, 5})));
  EXPECT_THAT(outputs.count.read<int32_t>().values, ElementsAre(0));
  EXPECT_THAT(outputs.threshold.read<float>().values, ElementsAre(testing::IsNan()));
  EXPECT_THAT(outputs.patches.read<float>().values, Each(0));
}

TEST_P(SpotTest, RunsOnlyTheStepsThatItsOutputsNeed) {
  options.q = 0.95;
  const Tensor images = upload(Random(5).noise<uint8_t>({100, 300}));
  const Outputs expected = spot(images);
  const Outputs separate = poisoned_outputs(images);
  using Raw = foveal_spot_outputs;
  const auto alone = [&](const foveal_tensor* Raw::* field) {
    Raw outputs = defaults(foveal_spot_outputs_init);
    outputs.*field = separate.all().*field;
    return kernels_run_by([&] { EXPECT_OK(foveal_spot(context(), images, &outputs, &options)); });
  };
  EXPECT_THAT(alone(&Raw::score), ElementsAre("score"));
  EXPECT_THAT(alone(&Raw::threshold), ElementsAre("score", "quantile"));
  for (const auto field : {&Raw::labels, &Raw::count, &Raw::area, &Raw::bbox, &Raw::centroid,
                           &Raw::chosen, &Raw::chosen_area, &Raw::chosen_bbox}) {
    EXPECT_THAT(alone(field), ElementsAre("score", "quantile", "label"));
  }
  EXPECT_THAT(alone(&Raw::gazes), ElementsAre("score", "quantile", "label", "aim"));
  EXPECT_THAT(alone(&Raw::patches), testing::Contains("foveate"));
  expect_same(separate, expected);
}

TEST_P(SpotTest, ABatchTakesTheLaunchesOfOneImage) {
  const auto launches = [&](int64_t count) {
    const Tensor images = upload(Random(6).noise<uint8_t>({count, 1, 200, 300}));
    return kernels_run_by([&] { spot(images); });
  };
  EXPECT_EQ(launches(9), launches(1));
}

TEST_P(SpotTest, ScratchOnTheCpuDoesNotGrowWithTheBatch) {
  if (on_gpu()) GTEST_SKIP() << "a GPU needs large groups to be busy";
  options.top_k = options.max_components = 2;
  options.patch_size = 8;
  const auto peak = [&](int64_t count) {
    const Tensor images = upload(scene(1, {count, 1, 28, 28}));
    const Outputs outputs = poisoned_outputs(images);
    return peak_scratch([&](foveal_context* counted) { EXPECT_OK(run(counted, images, outputs)); });
  };
  EXPECT_LT(peak(4000), peak(1000) * 1.2);
}

TEST_P(SpotTest, NeverCopiesAnIntegerImage) {
  options.q = 0.5;  // Noise then has objects to look at.
  const Tensor filter = upload(Random(1).normal({1, 3, 5, 5}));
  for (int turn = 0; turn < 4; ++turn) {
    options.layout = turn % 2;
    options.weight = turn < 2 ? nullptr : filter.get();
    for (const Tensor& images : {in_layout(Random(1).noise<uint8_t>({2, 3, 40, 50})),
                                 in_layout(Random(1).noise<uint16_t>({2, 3, 40, 50}))}) {
      EXPECT_THAT(
          kernels_run_by([&] { spot(images); }),
          testing::AllOf(testing::Contains("foveate"), testing::Not(testing::Contains("repack"))));
    }
  }
}

TEST_P(SpotTest, RefusesBadRequestsAndWritesNothing) {
  const Tensor images = upload(Floats(Shape{8, 8}));
  const Outputs outputs = poisoned_outputs(images);
  const auto with = [&](auto field, auto value) {
    foveal_spot_options changed = options;
    changed.*field = value;
    const foveal_spot_outputs all = outputs.all();
    return foveal_spot(context(), images, &all, &changed);
  };
  using Options = foveal_spot_options;
  const foveal_status invalid = FOVEAL_INVALID_ARGUMENT;
  EXPECT_REFUSED(with(&Options::sigma, -2), invalid, "sigma is -2, but must be from 0 to 1000000");
  EXPECT_REFUSED(with(&Options::q, NAN), invalid, "q is nan");
  EXPECT_REFUSED(with(&Options::layout, 3), invalid, "layout is 3");
  EXPECT_REFUSED(with(&Options::connectivity, 5), invalid, "connectivity is 5");
  EXPECT_REFUSED(with(&Options::connectivity, 6), invalid, "its connectivity needs 3 axes");
  EXPECT_REFUSED(with(&Options::max_area, 3), invalid, "max_area is 3");
  EXPECT_REFUSED(with(&Options::top_k, -1), invalid, "top_k is -1");
  EXPECT_REFUSED(with(&Options::patch_size, 32), invalid, "patches has shape [16, 64, 64]");
  EXPECT_REFUSED(with(&Options::background_sigma, -1), invalid, "background_sigma is -1");
  EXPECT_REFUSED(with(&Options::weight, images.get()), invalid,
                 "weight has shape [8, 8], but must have shape [1, 1, kh, kw]");
  EXPECT_REFUSED(with(&Options::channel_weights, images.get()), invalid,
                 "channel_weights has shape [8, 8], but must have shape [1]");
  EXPECT_REFUSED(with(&Options::threshold_mode, 5), invalid, "threshold_mode is 5");
  EXPECT_REFUSED(with(&Options::threshold, 3), invalid,
                 "threshold_mode is not FOVEAL_THRESHOLD_FIXED");
  EXPECT_REFUSED(run(context(), images.view({64}, {1}), outputs), invalid, "images has shape [64]");
  EXPECT_REFUSED(run(context(), poisoned<int32_t>({8, 8}), outputs), FOVEAL_INVALID_TYPE,
                 "score has type float32, but must be float64");
  EXPECT_TRUE(outputs.score.is_untouched());
  EXPECT_TRUE(outputs.count.is_untouched());
}

ON_EVERY_BACKEND(SpotTest);

}  // namespace
