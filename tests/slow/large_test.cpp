// Calls that take gigabytes: where 32-bit sizes and indices overflow, and at the stated limits.
#include <atomic>
#include <thread>

#include "tests/support/case.h"

namespace {

using testing::ElementsAre;

constexpr int64_t kLongestSide = 1 << 30;

// Memory of the device, filled and read in pieces so that the host holds no second copy.
template <typename Element>
class Large {
 public:
  Large(foveal_context* context, foveal_device device, Shape shape)
      : context_(context), shape_(std::move(shape)) {
    void* memory = nullptr;
    EXPECT_OK(foveal_allocate(context, size() * sizeof(Element), &memory));
    tensor_ = {
        memory,  device, static_cast<int32_t>(shape_.size()), dtype_of<Element>(), shape_.data(),
        nullptr, 0};
  }
  ~Large() { foveal_free(context_, tensor_.data); }
  Large(const Large&) = delete;
  Large& operator=(const Large&) = delete;

  int64_t size() const { return size_of(shape_); }
  operator const foveal_tensor*() const { return &tensor_; }  // NOLINT(misc-explicit-constructor)

  void fill(Element value) const {
    const std::vector<Element> piece(kPiece, value);
    for (int64_t at = 0; at < size(); at += kPiece) {
      ASSERT_OK(foveal_copy_to_device(context_, data() + at, piece.data(),
                                      std::min(kPiece, size() - at) * sizeof(Element)));
    }
  }
  // A negative index counts from the end.
  void set(int64_t index, Element value) const {
    ASSERT_OK(
        foveal_copy_to_device(context_, data() + (index + size()) % size(), &value, sizeof value));
  }
  Element get(int64_t index) const {
    Element value{};
    EXPECT_OK(
        foveal_copy_to_host(context_, &value, data() + (index + size()) % size(), sizeof value));
    return value;
  }
  int64_t count(Element value) const {
    std::vector<Element> piece(kPiece);
    int64_t found = 0;
    for (int64_t at = 0; at < size(); at += kPiece) {
      const int64_t length = std::min(kPiece, size() - at);
      EXPECT_OK(foveal_copy_to_host(context_, piece.data(), data() + at, length * sizeof(Element)));
      found += std::count(piece.begin(), piece.begin() + length, value);
    }
    return found;
  }

 private:
  static constexpr int64_t kPiece = 1 << 22;
  Element* data() const { return static_cast<Element*>(tensor_.data); }

  foveal_context* context_;
  Shape shape_;
  foveal_tensor tensor_{};
};

class LargeTest : public BackendTest {
 protected:
  template <typename Element>
  std::unique_ptr<Large<Element>> filled(const Shape& shape, Element value) const {
    auto large = std::make_unique<Large<Element>>(context(), device(), shape);
    large->fill(value);
    return large;
  }

  // An image in which only the first and the last pixel are set.
  std::unique_ptr<Large<uint8_t>> two_dots(const Shape& shape) const {
    auto image = filled<uint8_t>(shape, 0);
    image->set(0, 16);
    image->set(-1, 16);
    return image;
  }
};

TEST_P(LargeTest, LabelsOnesPastTwoGibibytesOfLabels) {
  const auto ones = filled<uint8_t>({24000, 24000}, 1);
  const auto labels = filled<int32_t>({24000, 24000}, -1);
  const Tensor count = poisoned<int32_t>({});
  const Tensor area = poisoned<int32_t>({4096});
  foveal_label_outputs outputs = defaults(foveal_label_outputs_init);
  outputs.labels = *labels;
  outputs.count = count;
  outputs.area = area;
  ASSERT_OK(foveal_label(context(), *ones, &outputs, nullptr));
  EXPECT_THAT(count.read<int32_t>().values, ElementsAre(1));
  EXPECT_EQ(area.read<int32_t>()(0), 576000000);
  EXPECT_EQ(labels->count(1), 576000000);
}

TEST_P(LargeTest, LabelsTheLargestImagesAndVolumes) {
  for (const Shape& shape : {Shape{46340, 46340}, Shape{2, kLongestSide - 1},
                             Shape{(1 << 28) - 1, 7}, Shape{1290, 1290, 1290}}) {
    SCOPED_TRACE(testing::PrintToString(shape));
    const auto image = two_dots(shape);
    foveal_label_options options = defaults(foveal_label_options_init);
    options.connectivity = shape.size() == 2 ? 8 : 26;
    options.max_components = 3;
    const Tensor first = poisoned<int32_t>({3});
    foveal_label_outputs outputs = defaults(foveal_label_outputs_init);
    outputs.first = first;
    ASSERT_OK(foveal_label(context(), *image, &outputs, &options));
    EXPECT_THAT(first.read<int32_t>().values, ElementsAre(0, size_of(shape) - 1, 0));
  }
}

TEST_P(LargeTest, MeasuresTheLargestImages) {
  for (const Shape& shape : {Shape{46340, 46340}, Shape{2, kLongestSide - 1}}) {
    const auto labels = filled<uint8_t>(shape, 1);
    auto options = defaults(foveal_measure_options_init);
    options.max_label = 1;
    options.intensity = *labels;
    const Tensor major = poisoned<double>({1}), centre = poisoned<double>({1, 2}),
                 euler = poisoned<int32_t>({1});
    auto outputs = defaults(foveal_measure_outputs_init);
    outputs.axis_major_length = major;
    outputs.centroid_weighted = centre;
    outputs.euler_number = euler;
    ASSERT_OK(foveal_measure(context(), *labels, &outputs, &options));
    const auto height = static_cast<double>(shape[0]), width = static_cast<double>(shape[1]);
    EXPECT_DOUBLE_EQ(major.read<double>()(0), 4 * std::sqrt((width * width - 1) / 12));
    EXPECT_THAT(centre.read<double>().values, ElementsAre((height - 1) / 2, (width - 1) / 2));
    EXPECT_EQ(euler.read<int32_t>()(0), 1);
  }
}

TEST_P(LargeTest, FindsDistancesAndBasinsPastFourGibibytesOfScratch) {
  const Shape shape{24000, 24000};
  const auto mask = filled<uint8_t>(shape, 1);
  mask->set(0, 0);
  mask->set(-1, 0);
  const auto distances = filled<float>(shape, -1);
  ASSERT_OK(foveal_distance(context(), *mask, *distances, nullptr));
  EXPECT_EQ(distances->get(23999), 23999);
  EXPECT_EQ(distances->get(-1 - 3 - 4 * 24000), 5);
  const Tensor count = poisoned<int32_t>({});
  auto outputs = defaults(foveal_regions_outputs_init);
  outputs.count = count;
  ASSERT_OK(foveal_watershed(context(), *distances, &outputs, nullptr));
  EXPECT_EQ(count.read<int32_t>().values[0], 2);
}

TEST_P(LargeTest, CleansABatchOfMoreThan2To31Elements) {
  const Shape shape{5, 1 << 15, 1 << 14};
  const auto images = two_dots(shape);
  images->set(-2, 16);
  const auto result = filled<uint8_t>(shape, 7);
  foveal_cleanup_options options = defaults(foveal_cleanup_options_init);
  options.multivalue = 1;
  ASSERT_OK(foveal_remove_small(context(), *images, 2, *result, &options));
  EXPECT_EQ(result->count(0), result->size() - 2);
  EXPECT_EQ(result->get(-1), 16);
}

TEST_P(LargeTest, ConvolvesInBoundedScratch) {
  const Shape shape{1, 64, 1024, 1024};
  const auto x = filled<float>(shape, 1);
  const auto weight = filled<float>({64, 64, 7, 7}, 1);
  const auto output = filled<float>(shape, -1);
  foveal_conv_options options = defaults(foveal_conv_options_init);
  options.padding = FOVEAL_PADDING_SAME;
  const size_t peak = peak_scratch([&](foveal_context* counted) {
    EXPECT_OK(foveal_conv(counted, *x, *weight, nullptr, *output, &options));
  });
  EXPECT_LT(peak, size_t{8} << 20);  // The whole column matrix would take 12.25 GiB.
  EXPECT_EQ(output->count(64 * 49), 64 * 1018 * 1018);
  EXPECT_EQ(output->get(-1), 64 * 16);
}

TEST_P(LargeTest, ConvolvesTheLargestImages) {
  foveal_conv_options options = defaults(foveal_conv_options_init);
  options.padding = FOVEAL_PADDING_SAME;
  {
    const auto x = filled<uint8_t>({1, 511, 2048, 2048}, 1);
    const auto output = filled<float>({1, 1, 2048, 2048}, -1);
    ASSERT_OK(
        foveal_conv(context(), *x, *filled<float>({1, 511, 3, 3}, 1), nullptr, *output, &options));
    EXPECT_EQ(output->count(511 * 9), 2046 * 2046);
    EXPECT_EQ(output->get(-1), 511 * 4);
  }
  for (const Shape& shape : {Shape{1, 1, kLongestSide - 2}, Shape{1, kLongestSide - 2, 1}}) {
    SCOPED_TRACE(testing::PrintToString(shape));
    const auto output = filled<float>(shape, -1);
    ASSERT_OK(foveal_conv(context(), *two_dots(shape), *filled<float>({1, 1, 3, 3}, 1), nullptr,
                          *output, &options));
    EXPECT_EQ(output->count(0), output->size() - 4);
    EXPECT_EQ(output->get(-2), 16);
  }
}

TEST_P(LargeTest, SelectsFromTheLongestRowAndFromMoreThan2To31Elements) {
  const std::array<double, 3> q{0, 1 - 1e-6, 1};
  const Tensor of_row = poisoned<float>({3});
  ASSERT_OK(foveal_quantile(context(), *two_dots({INT32_MAX}), q.data(), 3, of_row, nullptr));
  EXPECT_THAT(of_row.read<float>().values, ElementsAre(0, 0, 16));

  const int64_t rows = (1 << 26) + 1;
  const auto maxima = filled<float>({1, rows}, -1);
  ASSERT_OK(foveal_quantile(context(), *two_dots({rows, 32}), &q[2], 1, *maxima, nullptr));
  EXPECT_EQ(maxima->count(0), rows - 2);
  EXPECT_EQ(maxima->get(-1), 16);
}

// The rows span less than 2^31 elements, but their count times their stride is more.
TEST_P(LargeTest, SelectsFromRowsThatLieFarApart) {
  const int64_t stride = (1 << 27) - 1;
  const auto memory = two_dots({16 * stride + 1});
  foveal_tensor rows = *static_cast<const foveal_tensor*>(*memory);
  Shape shape{17, 1};
  Shape strides{stride, 1};
  rows.ndim = 2;
  rows.shape = shape.data();
  rows.strides = strides.data();
  const double q = 1;
  const Tensor maxima = poisoned<float>({1, 17});
  ASSERT_OK(foveal_quantile(context(), &rows, &q, 1, maxima, nullptr));
  Floats expected({1, 17});
  expected(0, 0) = expected(0, 16) = 16;
  EXPECT_TRUE(matches(maxima.read<float>(), expected));
}

TEST_P(LargeTest, BuildsAndSamplesTheLargestPyramids) {
  for (const Shape& shape : {Shape{46340, 46340}, Shape{1, kLongestSide}, Shape{kLongestSide, 1}}) {
    SCOPED_TRACE(testing::PrintToString(shape));
    const auto image = filled<uint8_t>(shape, 16);
    const auto coarse =
        filled<float>({std::max<int64_t>(shape[0] / 2, 1), std::max<int64_t>(shape[1] / 2, 1)}, -1);
    const std::array levels{*static_cast<const foveal_tensor*>(*image),
                            *static_cast<const foveal_tensor*>(*coarse)};
    ASSERT_OK(foveal_pyramid(context(), *image, levels.data(), 2, nullptr));
    EXPECT_EQ(coarse->count(16), coarse->size());

    // Far beyond the last corner every sample is that corner's.
    image->set(-1, 99);
    coarse->set(-1, 99);
    const Tensor patch = poisoned<float>({64, 64});
    ASSERT_OK(foveal_foveate(context(), levels.data(), 2,
                             upload(Floats({5}, {4e9, 4e9, 40, 80, 1})), patch, nullptr));
    EXPECT_THAT(patch.read<float>().values, testing::Each(testing::FloatNear(99, 99e-5)));
  }
}

TEST_P(LargeTest, SpotsInTheLargestImages) {
  for (const Shape& shape :
       {Shape{1 << 15, 1 << 15}, Shape{1, kLongestSide}, Shape{(1 << 28) - 1, 1}}) {
    SCOPED_TRACE(testing::PrintToString(shape));
    foveal_spot_options options = defaults(foveal_spot_options_init);
    options.min_area = 1;
    options.top_k = 3;
    const Tensor chosen = poisoned<int32_t>({3});
    const Tensor patches = poisoned<float>({3, 64, 64});
    foveal_spot_outputs outputs = defaults(foveal_spot_outputs_init);
    outputs.chosen = chosen;
    outputs.patches = patches;
    ASSERT_OK(foveal_spot(context(), *two_dots(shape), &outputs, &options));
    EXPECT_THAT(chosen.read<int32_t>().values, ElementsAre(1, 2, 0));
    EXPECT_THAT(patches.read<float>().at(0).values, testing::Contains(testing::Gt(1)));
  }
}

TEST_P(LargeTest, EveryOperationMatchesItsReferenceAtEverySmallSize) {
  std::atomic<int> next{0};
  const auto check_sizes = [&] {
    const Context own = open_twin(context_options());
    for (int size = next++; size < 67 * 67 && !HasFailure(); size = next++) {
      const Case::Origin origin{own.get(), device(), static_cast<uint64_t>(size), 1 + size / 67,
                                1 + size % 67};
      for_each_case(origin, 1, [&](Case& one) {
        ASSERT_OK(one.run(own.get()));
        one.check();
      });
    }
  };
  std::vector<std::thread> threads(
      std::thread::hardware_concurrency());  // The references are slow.
  for (std::thread& thread : threads) thread = std::thread(check_sizes);
  for (std::thread& thread : threads) thread.join();
}

ON_EVERY_BACKEND(LargeTest);

}  // namespace
