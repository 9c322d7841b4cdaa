#include <limits>

#include "tests/ops/label/fixture.h"

namespace {

class LabelTest : public LabelFixture {
 protected:
  // Values that differ only in their highest or their lowest bit.
  template <typename Element>
  void check_values() {
    const auto top = static_cast<Element>(uint64_t{1} << (8 * sizeof(Element) - 1));
    const std::array<Element, 4> values{0, 1, top, static_cast<Element>(top + 1)};
    Random random(1);
    Array<Element> image({2, 9, 45});
    for (Element& value : image.values) value = values[random.between(0, 3)];
    options = defaults(foveal_label_options_init);
    options.multivalue = 1;
    check(upload(image, 1), image);
    options.multivalue = 0;
  }

  // Values from the ends of the type's range and around zero, against thresholds among them.
  template <typename Element>
  void check_thresholds(int64_t width) {
    using Limits = std::numeric_limits<Element>;
    std::vector<Element> values{0,
                                1,
                                2,
                                Limits::max(),
                                static_cast<Element>(Limits::max() - 1),
                                Limits::lowest(),
                                static_cast<Element>(-1)};
    if constexpr (std::is_floating_point_v<Element>) {
      values.insert(values.end(), {NAN, -NAN, INFINITY, -INFINITY, -0.0F, 0.1F, 1e-45F, -1e-45F});
    }
    Random random(width);
    Array<Element> image({2, 9, width});
    for (Element& value : image.values) value = values[random.between(0, values.size() - 1)];
    const Tensor tensor = upload(image);
    const auto check_rule = [&](auto is_set) {
      Mask mask(image.shape);
      std::transform(image.values.begin(), image.values.end(), mask.values.begin(), is_set);
      EXPECT_TRUE(matches(labels_of(tensor).at(1), reference::label(mask.at(1), rules()).labels))
          << "threshold " << options.threshold << " in use: " << options.use_threshold;
    };
    options.use_threshold = 0;
    check_rule([](Element value) { return value < 0 || value > 0; });
    options.use_threshold = 1;
    for (const double threshold : {0.0, -0.0, 0.1, 1.0, 1.99999999999, -0.5, -1.0, 1e300, -1e300,
                                   double{NAN}, Limits::max() - 1.0, Limits::lowest() - 0.5}) {
      options.threshold = threshold;
      const double limit =
          std::is_same_v<Element, float> ? static_cast<float>(threshold) : threshold;
      check_rule([&](Element value) { return static_cast<double>(value) > limit; });
    }
  }
};

TEST_P(LabelTest, EveryVariantFindsTheForeground) {
  for_each_variant("label", [&] {
    for (const int width : {48, 45, 300}) {
      check_thresholds<uint8_t>(width);
      check_thresholds<int16_t>(width);
      check_thresholds<uint16_t>(width);
      check_thresholds<int32_t>(width);
      check_thresholds<uint32_t>(width);
      check_thresholds<float>(width);
      check_thresholds<double>(width);
    }
    check_values<uint8_t>();
    check_values<int16_t>();
    check_values<int32_t>();
    check_values<int64_t>();
  });
}

TEST_P(LabelTest, TakesAThresholdPerImage) {
  const Tensor thresholds = upload(Array<float>({3}, {0, 1.5F, NAN}));
  options.thresholds = thresholds;
  const Tensor image = upload(Mask({3}, {1, 0, 2})).view({3, 1, 3}, {0, 0, 1});
  EXPECT_TRUE(matches(labels_of(image), Labels({3, 1, 3}, {1, 0, 2, 0, 0, 1, 0, 0, 0})));
}

// More images than one launch takes.
TEST_P(LabelTest, MatchesReferenceOnEvery4x4Mask) {
  Mask masks({1 << 16, 4, 4});
  for (size_t i = 0; i < masks.values.size(); ++i) masks.values[i] = i / 16 >> i % 16 & 1;
  options.max_components = 8;
  check_both_connectivities(masks);
}

TEST_P(LabelTest, MatchesReferenceAtEverySmallSize) {
  Random random(1);
  options.max_components = 600;
  for (const auto& [height, width] : tail_sizes()) {
    check_both_connectivities(random.mask({1, height, width}, 0.55));
  }
}

TEST_P(LabelTest, MatchesReferenceAcrossTilesAndStrips) {
  Random random(2);
  options.max_components = 30000;
  for (const double density : {0.1, 0.42, 0.6, 0.9}) {
    for (const int cell : {1, 5})
      check_both_connectivities(random.mask({1, 290, 777}, density, cell));
  }
  check_both_connectivities(random.mask({1, 1030, 2050}, 0.5, 3));  // Written past the cache.
  check_both_connectivities(random.mask({3, 256, 512}, 0.5));
  check_both_connectivities(random.mask({1, 40000, 3}, 0.7));
  check_both_connectivities(random.mask({1, 3, 40000}, 0.7));
}

TEST_P(LabelTest, MatchesReferenceOnPatterns) {
  options.max_components = 100;  // Most of these overflow it.
  const auto serpentine = [](int64_t y, int64_t x) {
    return y % 2 == 0 || x == (y % 4 == 1 ? 599 : 0);
  };
  check_both_connectivities(drawn(257, 600, serpentine));
  check_both_connectivities(
      drawn(600, 513, [&](int64_t y, int64_t x) { return serpentine(x, y); }));
  check_both_connectivities(drawn(200, 770, [](int64_t y, int64_t x) { return (y + x) % 2 == 0; }));
  check_both_connectivities(drawn(300, 520, [](int64_t y, int64_t x) { return (y + x) % 3 == 0; }));
  check_both_connectivities(
      drawn(300, 520, [](int64_t y, int64_t x) { return (y + 2 * x) % 3 == 0; }));
  check_both_connectivities(drawn(300, 1024, [](int64_t, int64_t) { return true; }));
  check_both_connectivities(drawn(300, 1024, [](int64_t, int64_t) { return false; }));
}

// Every 2x2 pattern, on a corner where words, strips and tiles meet.
TEST_P(LabelTest, MatchesReferenceOnFinePatternsWithFaults) {
  Random random(1);
  for (const int period : {2, 3, 4}) {
    for (const int slant : {0, 1, period - 1}) {
      for (const double faults : {0.0, 0.002, 0.03}) {
        check_both_connectivities(drawn(40, 333, [&](int64_t y, int64_t x) {
          return ((x + slant * y) % period < (period + 1) / 2) != random.chance(faults);
        }));
      }
    }
  }
}

TEST_P(LabelTest, JoinsAcrossCorners) {
  Mask masks({16, 128, 512});
  for (int pattern = 0; pattern < 16; ++pattern) {
    for (int bit = 0; bit < 4; ++bit) {
      for (const int x : {31, 63, 255}) {
        for (const int y : {31, 40, 63})
          masks(pattern, y + bit / 2, x + bit % 2) = pattern >> bit & 1;
      }
    }
  }
  options.max_components = 20;
  check_both_connectivities(masks);
}

TEST_P(LabelTest, FiltersBeforeNumbering) {
  Random random(3);
  for (int trial = 0; trial < 12; ++trial) {
    options.min_area = trial % 3 == 0 ? 0 : random.between(2, 60);
    options.max_area = trial % 2 == 0 ? INT64_MAX : random.between(60, 900);
    options.clear_border = trial / 2 % 2;
    options.compact = trial / 4 % 2;
    const Shape shape{trial % 5 == 0 ? 2 : 1, random.between(150, 330), random.between(500, 800)};
    check_both_connectivities(random.mask(shape, random.uniform(0.3, 0.6), random.between(1, 3)));
  }
}

TEST_P(LabelTest, FollowsStridesAndAlignment) {
  const Mask mask = Random(4).mask({2, 70, 264}, 0.5);
  check(upload(mask, 1), mask, 1);
  check(upload(mask.permuted({2, 0, 1})).permuted({1, 2, 0}), mask);
  const Mask reversed(mask.shape, {mask.values.rbegin(), mask.values.rend()});
  check(upload(reversed).view(mask.shape, {int64_t{-70} * 264, -264, -1}, size_of(mask.shape) - 1),
        mask);
}

TEST_P(LabelTest, RefusesBadRequestsAndWritesNothing) {
  const Tensor image = upload(Mask(Shape{4, 5}));
  const Tensor labels = poisoned<int32_t>({4, 5});
  foveal_label_outputs outputs = defaults(foveal_label_outputs_init);
  outputs.labels = labels;
  const auto with = [&](auto field, auto value) {
    foveal_label_options changed = options;
    changed.*field = value;
    return foveal_label(context(), image, &outputs, &changed);
  };
  using Options = foveal_label_options;
  EXPECT_REFUSED(with(&Options::connectivity, 5), FOVEAL_INVALID_ARGUMENT, "connectivity is 5");
  EXPECT_REFUSED(with(&Options::connectivity, 26), FOVEAL_INVALID_ARGUMENT,
                 "needs at least 3 axes");
  options.multivalue = 1;
  EXPECT_REFUSED(with(&Options::use_threshold, 1), FOVEAL_INVALID_ARGUMENT,
                 "cannot go with a threshold");
  EXPECT_REFUSED(foveal_label(context(), poisoned<float>({4, 5}), &outputs, &options),
                 FOVEAL_INVALID_TYPE, "needs integers");
  const Tensor transposed = upload(Mask(Shape{5, 4}));
  EXPECT_REFUSED(with(&Options::intensity, transposed.get()), FOVEAL_INVALID_ARGUMENT,
                 "intensity has shape [5, 4]");
  EXPECT_REFUSED(with(&Options::min_area, -1), FOVEAL_INVALID_ARGUMENT, "min_area is -1");
  EXPECT_REFUSED(with(&Options::max_components, -2), FOVEAL_INVALID_ARGUMENT,
                 "max_components is -2");
  EXPECT_REFUSED(foveal_label(context(), image.view({20}, {1}), &outputs, nullptr),
                 FOVEAL_INVALID_ARGUMENT, "at least 2 axes");
  const Tensor complex(context(), device(), {5, 64, 1}, {4, 5});
  EXPECT_REFUSED(foveal_label(context(), complex, &outputs, nullptr), FOVEAL_INVALID_TYPE,
                 "image has type");
  const Tensor short_area = poisoned<int32_t>({7});
  outputs.area = short_area;
  EXPECT_REFUSED(foveal_label(context(), image, &outputs, nullptr), FOVEAL_INVALID_ARGUMENT,
                 "area has shape [7], but must have shape [4096]");
  EXPECT_TRUE(labels.is_untouched());
}

ON_EVERY_BACKEND(LabelTest);

}  // namespace
