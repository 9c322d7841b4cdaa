// label on volumes, several values and intensities, and what it asks of memory and of repeats.
#include <cfloat>

#include "tests/ops/label/fixture.h"
#include "tests/support/allocator.h"

namespace {

using testing::ElementsAre;
using testing::IsNan;

class LabelOptionsTest : public LabelFixture {
 protected:
  void check_every_connectivity(const Mask& mask) {
    const Tensor image = upload(mask);
    for (const int connectivity : connectivities(mask.shape)) {
      options.connectivity = connectivity;
      check(image, mask);
    }
  }

  template <typename Element>
  struct Shades {
    Array<Element> lowest, highest;
    Array<double> mean;
  };

  template <typename Element>
  Shades<Element> shades(const Mask& mask, const Tensor& intensity) {
    const Shape shape{mask.shape[0], options.max_components};
    const Tensor lowest = poisoned<Element>(shape, 1);
    const Tensor highest = poisoned<Element>(shape);
    const Tensor mean = poisoned<double>(shape);
    foveal_label_outputs outputs = defaults(foveal_label_outputs_init);
    outputs.intensity_min = lowest;
    outputs.intensity_max = highest;
    outputs.intensity_mean = mean;
    foveal_label_options with_intensity = options;
    with_intensity.intensity = intensity;
    EXPECT_OK(foveal_label(context(), upload(mask), &outputs, &with_intensity));
    return {lowest.read<Element>(), highest.read<Element>(), mean.read<double>()};
  }

  template <typename Element>
  void check_shades(const Mask& mask, const Array<Element>& intensity) {
    const Shades<Element> actual = shades<Element>(mask, upload(intensity, 1));
    for (int64_t n = 0; n < mask.shape[0]; ++n) {
      auto components = reference::label(mask.at(n), rules()).components;
      components.resize(options.max_components);
      const Array<Element> image = intensity.at(n);
      for (int64_t row = 0; row < options.max_components; ++row) {
        const reference::Shade shade(components[row], image.values.data());
        ASSERT_EQ(actual.lowest(n, row), shade.lowest) << "row " << row;
        ASSERT_EQ(actual.highest(n, row), shade.highest) << "row " << row;
        ASSERT_LE(std::abs(actual.mean(n, row) - shade.mean), shade.tolerance(dtype_of<Element>()))
            << "row " << row;
      }
    }
  }
};

TEST_P(LabelOptionsTest, MatchesReferenceOnEverySmallVolumeAndMapOfValues) {
  options.max_components = 9;
  Mask volumes({1 << 12, 2, 2, 3});
  for (size_t i = 0; i < volumes.values.size(); ++i) volumes.values[i] = i / 12 >> i % 12 & 1;
  check_every_connectivity(volumes);
  options.multivalue = 1;
  Mask maps({19683, 3, 3});
  for (size_t i = 0; i < maps.values.size(); ++i)
    maps.values[i] = i / 9 / std::lround(std::pow(3, i % 9)) % 3;
  check_every_connectivity(maps);
}

TEST_P(LabelOptionsTest, MatchesReferenceOnVolumes) {
  options.max_components = 9000;
  for (const double density : {0.08, 0.14, 0.31, 0.6})
    check_every_connectivity(cells({1, 11, 37, 290}, density, 1, 1));
  check_every_connectivity(cells({2, 20, 70, 67}, 0.2, 3, 1));
  for (const Shape& thin :
       {Shape{1, 1, 70, 300}, Shape{1, 70, 1, 300}, Shape{1, 300, 70, 1}, Shape{1, 0, 3, 3}}) {
    check_every_connectivity(cells(thin, 0.45, 1, 1));
  }
}

TEST_P(LabelOptionsTest, MatchesReferenceOnSeveralValues) {
  options.multivalue = 1;
  options.max_components = 40000;
  for (const int side : {1, 3, 40}) {
    check_every_connectivity(cells({1, 150, 530}, 0.9, side, 2));
    check_every_connectivity(cells({1, 7, 35, 270}, 0.7, side, 4));
  }
  check_every_connectivity(cells({2, 70, 512}, 1, 1, 255));  // Nearly every pixel on its own.
  for (const auto& [height, width] : tail_sizes()) {
    options.max_components = 50;
    check_every_connectivity(cells({1, height, width}, 0.9, 1, 2));
  }
}

// Slanting bands meet in every way, and most of their contacts follow from others.
TEST_P(LabelOptionsTest, MatchesReferenceOnSmoothRegionsWithSpecks) {
  options.multivalue = 1;
  Random random(1);
  for (const Shape& shape : {Shape{2, 9, 20, 64}, Shape{1, 12, 45, 193}, Shape{2, 300, 257}}) {
    for (int round = 0; round < 6; ++round) {
      const std::array slopes{random.uniform(0, 1), random.uniform(-1, 1), random.uniform(-1, 1)};
      Array<uint64_t> image(shape);
      for (int64_t i = 0; i < size_of(shape); ++i) {
        const int64_t width = shape.back(), height = shape[shape.size() - 2];
        const int64_t x = i % width, y = i / width % height, z = i / width / height;
        const double level = (slopes[0] * x + slopes[1] * y + slopes[2] * z + 999) / (1 + round);
        const int value =
            random.chance(0.01 * round) ? random.between(0, 3) : static_cast<int>(level) % 4;
        image.values[i] = uint64_t{1} * value << 40;
      }
      for (const int connectivity : connectivities(shape)) {
        options.connectivity = connectivity;
        check(upload(image), image);
      }
    }
  }
}

TEST_P(LabelOptionsTest, MatchesReferenceOnSingleColumns) {
  for (const Shape& shape : {Shape{2, 700, 1}, Shape{2, 9, 130, 1}, Shape{1, 90, 1, 1}}) {
    for (options.multivalue = 0; options.multivalue < 2; ++options.multivalue) {
      const Mask mask = cells(shape, 0.6, 1, 1 + options.multivalue);
      for (const int connectivity : connectivities(shape)) {
        options.connectivity = connectivity;
        for (options.clear_border = 0; options.clear_border < 2; ++options.clear_border)
          check(upload(mask), mask);
      }
    }
  }
}

TEST_P(LabelOptionsTest, FiltersVolumesAndSeveralValues) {
  options.max_components = 2000;
  for (int trial = 0; trial < 4; ++trial) {
    options.multivalue = trial % 2;
    options.compact = trial / 2;
    options.clear_border = 1 - trial / 2;
    options.min_area = 3 + trial;
    options.max_area = 200;
    check_every_connectivity(
        cells({1, 12, 40, 270}, 0.12 * (1 + trial % 2), 1 + trial / 2, 1 + trial % 2));
    check_every_connectivity(cells({2, 140, 520}, 0.4 * (1 + trial % 2), 2, 1 + trial % 2));
  }
}

TEST_P(LabelOptionsTest, IntensitiesMatchReference) {
  Random random(1);
  options.max_components = 700;  // Too few for some of these.
  for (const Shape& shape : {Shape{2, 9, 45}, Shape{1, 260, 530}, Shape{1, 9, 40, 280}}) {
    options.connectivity = connectivities(shape).front();
    for (options.multivalue = 0; options.multivalue < 2; ++options.multivalue) {
      options.min_area = 4 * options.multivalue;
      const Mask mask = cells(shape, 0.65, 2, 1 + options.multivalue);
      check_shades(mask, random.noise<uint8_t>(shape));
      check_shades(mask, random.noise<uint16_t>(shape));
      check_shades(mask, random.normal(shape));
    }
  }
}

TEST_P(LabelOptionsTest, IntensitiesKeepTheirOwnScaleAndTheirSpecialValues) {
  const std::vector<float> values{FLT_MAX, FLT_MAX,  0,  1e-45F, 4e-45F,   0,         1, NAN,
                                  0,       INFINITY, -5, 0,      INFINITY, -INFINITY, 0};
  Mask mask({1, 1, 15});
  for (size_t i = 0; i < values.size(); ++i) mask.values[i] = i % 3 < 2 ? 1 : 0;
  options.max_components = 6;
  const Shades<float> actual = shades<float>(mask, upload(Array<float>(mask.shape, values)));
  EXPECT_THAT(actual.lowest.values, ElementsAre(FLT_MAX, 1e-45F, IsNan(), -5, -INFINITY, 0));
  EXPECT_THAT(actual.highest.values, ElementsAre(FLT_MAX, 4e-45F, IsNan(), INFINITY, INFINITY, 0));
  EXPECT_THAT(actual.mean.values, ElementsAre(FLT_MAX, 0x1p-148, IsNan(), INFINITY, IsNan(), 0));
}

// Unions race on the GPU, and the result must not show it.
TEST_P(LabelOptionsTest, GivesTheSameResultAHundredTimes) {
  options.max_components = 3000;
  for (const Mask& mask :
       {cells({1, 400, 1030}, 0.59, 1, 1), cells({1, 16, 70, 300}, 0.31, 1, 1)}) {
    options.connectivity = connectivities(mask.shape).front();
    const reference::Labelling expected = reference::label(mask.at(0), rules());
    const reference::Table table(expected.components, 3000,
                                 static_cast<int64_t>(mask.shape.size()) - 1);
    const Tensor image = upload(mask.at(0));
    for (int repeat = 0; repeat < (on_gpu() ? 100 : 3); ++repeat) {
      const Tensor labels = poisoned<int32_t>(expected.labels.shape);
      const Tensor centroid = poisoned<double>(table.centroid.shape);
      foveal_label_outputs outputs = defaults(foveal_label_outputs_init);
      outputs.labels = labels;
      outputs.centroid = centroid;
      ASSERT_OK(foveal_label(context(), image, &outputs, &options));
      ASSERT_EQ(labels.read<int32_t>().values, expected.labels.values) << "repeat " << repeat;
      ASSERT_TRUE(matches(centroid.read<double>(), table.centroid)) << "repeat " << repeat;
    }
  }
}

// A checkerboard has the most runs, and without diagonals the most components.
TEST_P(LabelOptionsTest, ScratchStaysWithinFourBytesAPixelOrNineForSeveralValues) {
  CountingAllocator allocator{context()};
  const Context counted = open_twin(allocator.attached_to(context_options()));
  for (const Shape& shape : {Shape{1024, 1000}, Shape{16, 256, 250}}) {
    for (options.multivalue = 0; options.multivalue < 2; ++options.multivalue) {
      Mask mask(shape);
      const int64_t width = shape.back();
      for (int64_t i = 0; i < size_of(shape); ++i) {
        mask.values[i] = options.multivalue + (i % width + i / width + i / (256 * width)) % 2;
      }
      options.connectivity = shape.size() == 2 ? 4 : 6;
      options.max_area = 1000;
      options.max_components = size_of(shape);
      const Tensor labels = poisoned<int32_t>(shape);
      const Tensor area = poisoned<int32_t>({options.max_components});
      foveal_label_outputs outputs = defaults(foveal_label_outputs_init);
      outputs.labels = labels;
      outputs.area = area;
      allocator.peak_bytes = 0;
      EXPECT_OK(foveal_label(counted.get(), upload(mask), &outputs, &options));
      const double per_pixel =
          static_cast<double>(allocator.peak_bytes) / static_cast<double>(size_of(shape));
      RecordProperty("bytes_per_pixel_" + std::to_string(shape.size()) + "d_" +
                         std::to_string(options.multivalue),
                     std::to_string(per_pixel));
      EXPECT_GT(per_pixel, 1);
      EXPECT_LE(per_pixel, options.multivalue != 0 ? 9 : 4);
    }
  }
}

ON_EVERY_BACKEND(LabelOptionsTest);

}  // namespace
