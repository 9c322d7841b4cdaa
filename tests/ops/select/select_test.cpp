#include "tests/ops/select/reference.h"
#include "tests/support/limits.h"

namespace {

class SelectTest : public LimitsTest {
 protected:
  foveal_regions_outputs outputs = defaults(foveal_regions_outputs_init);

  Request select(const Shape& labels, int64_t rows) const {
    return [=](foveal_context* on) {
      const Phantom image = phantom(labels, kInt32), keep = phantom({rows}, kBool);
      return on == nullptr ? foveal_select_query(image, keep, 2, FOVEAL_OUTPUT_LABELS, &spec)
                           : foveal_select(on, image, keep, 2, &outputs);
    };
  }
};

TEST_P(SelectTest, EveryVariantMatchesReferenceAndLeavesOutWhatHasNoRow) {
  const Array<uint8_t> keep({40000}, Random(1).mask({1, 1, 40000}, 0.6).values);
  for_each_variant("select", [&] {
    for (const foveal_dtype dtype : {kInt8, kInt16, kUint16, kInt32, kUint64}) {
      Exact labels = Random(2).noise<uint16_t>({90, 110}).as<long double>();
      for (long double& label : labels.values)
        label = rounded_to(dtype, (label - 9000) / (dtype == kInt8 ? 300 : 1));
      labels.values[0] = rounded_to(dtype, 0x1p32L + 3);
      const Tensor image(context(), device(), dtype, labels.shape),
          result = poisoned<int32_t>(labels.shape), count = poisoned<int32_t>({});
      image.write_exact(labels);
      outputs.labels = result;
      outputs.count = count;
      EXPECT_OK(foveal_select(context(), image, upload(keep), 2, &outputs));
      const auto expected = reference::select(labels, keep.as<long double>().values);
      EXPECT_TRUE(matches(result.read_exact(), expected.first));
      EXPECT_EQ(count.read<int32_t>().values[0], expected.second);
    }
  });
}

TEST_P(SelectTest, CountsForAnEmptyImageAndRefusesBadRequests) {
  const Tensor keep = upload(Array<uint8_t>({2, 2}, {1, 1, 0, 1})), count = poisoned<int32_t>({2});
  outputs.count = count;
  const Tensor labels = poisoned<int32_t>({2, 0, 3});
  EXPECT_REFUSED(foveal_select(context(), labels, keep, 3, &outputs), FOVEAL_INVALID_ARGUMENT,
                 "keep has shape [2, 2]");
  EXPECT_REFUSED(foveal_select(context(), labels, upload(Array<int32_t>({2, 2})), 2, &outputs),
                 FOVEAL_INVALID_TYPE, "keep has type int32");
  EXPECT_TRUE(count.is_untouched());
  EXPECT_OK(foveal_select(context(), labels, keep, 2, &outputs));
  EXPECT_THAT(count.read<int32_t>().values, testing::ElementsAre(2, 1));
}

TEST_P(SelectTest, EachLimitHolds) {
  expect_limit(select({2, kLongestSide - 1}, 1), select({2, kLongestSide}, 1), kTooManyElements);
  expect_limit(select({1, 1}, kMostElements - 1023), select({1, 1}, kMostElements - 1022), "rows");
}

ON_EVERY_BACKEND(SelectTest);

}  // namespace
