#include "tests/ops/label/cleanup_reference.h"
#include "tests/ops/label/fixture.h"

namespace {

using Cleanup = decltype(&foveal_remove_small);
using testing::ElementsAre;

class CleanupTest : public LabelFixture {
 protected:
  foveal_cleanup_options cleanup = defaults(foveal_cleanup_options_init);

  template <typename Result = uint8_t>
  Array<Result> clean(Cleanup function, const Tensor& image, int64_t amount) {
    foveal_spec spec{};
    EXPECT_OK(foveal_cleanup_query(image, &cleanup, &spec));
    EXPECT_EQ(spec.dtype.code == FOVEAL_BOOL, cleanup.multivalue == 0);
    const Tensor output = poisoned(spec);
    EXPECT_OK(function(context(), image, amount, output, &cleanup));
    return output.read<Result>();
  }

  // Calls check(mask) for images and volumes, at every connectivity, of one tile and of several.
  template <typename Check>
  void for_each_case(int values, Check check) {
    cleanup.multivalue = values > 1 ? 1 : 0;
    for (const Shape& shape : {Shape{3, 20, 31}, Shape{1, 200, 530}, Shape{2, 8, 35, 260}}) {
      const Mask mask =
          cells(shape, (shape.size() == 3 ? 0.45 : 0.15) * std::sqrt(values), 1, values);
      for (const int connectivity : connectivities(shape)) {
        SCOPED_TRACE(testing::PrintToString(shape) + " connectivity " +
                     std::to_string(connectivity));
        cleanup.connectivity = connectivity;
        check(mask);
      }
    }
  }
};

TEST_P(CleanupTest, RemoveSmallMatchesReference) {
  for (const int values : {1, 3}) {
    for_each_case(values, [&](const Mask& mask) {
      const Mask actual = clean(foveal_remove_small, upload(mask), 7);
      for (int64_t n = 0; n < mask.shape[0]; ++n) {
        ASSERT_TRUE(
            matches(actual.at(n), reference::remove_small(mask.at(n), cleanup.connectivity, 7)));
      }
    });
  }
}

TEST_P(CleanupTest, KeepLargestMatchesReference) {
  for (const int values : {1, 3}) {
    for_each_case(values, [&](const Mask& mask) {
      const Tensor image = upload(mask);
      const int64_t last = mask.shape[0] - 1;
      for (const int64_t k : {0, 1, 9, 300, 1000000}) {  // Among the small ones, ties decide.
        const Mask expected = reference::keep_largest(mask.at(last), cleanup.connectivity, k);
        ASSERT_TRUE(matches(clean(foveal_keep_largest, image, k).at(last), expected)) << "k " << k;
      }
    });
  }
}

TEST_P(CleanupTest, EveryVariantFillsAHoleWithTheOneValueThatItTouches) {
  Exact labels = Random(1).mask({4, 60, 300}, 0.85).as<long double>();
  for (size_t i = 0; i < labels.values.size(); ++i)
    labels.values[i] *= static_cast<int>(i % 300 / 20) - 7;
  cleanup.multivalue = 1;
  for_each_variant("holes", [&] {
    for (const auto& [dtype, connectivity] :
         {std::pair{kInt8, 6}, {kInt16, 18}, {kInt32, 26}, {kInt64, 6}}) {
      const Tensor image(context(), device(), dtype, labels.shape),
          filled(context(), device(), dtype, labels.shape);
      image.write_exact(labels);
      cleanup.connectivity = connectivity;
      EXPECT_OK(foveal_fill_holes(context(), image, INT64_MAX, filled, &cleanup));
      EXPECT_TRUE(matches(filled.read_exact(), reference::fill_holes_with_values(
                                                   labels, connectivity, INT64_MAX, false)));
      EXPECT_FALSE(matches(filled.read_exact(), labels));
    }
  });
}

TEST_P(CleanupTest, FillHolesMatchesReference) {
  for_each_case(1, [&](const Mask& holes) {
    Mask mask = holes;
    for (uint8_t& value : mask.values) value ^= 1;
    for (const int64_t max_area : {int64_t{4}, INT64_MAX}) {
      for (cleanup.border = 0; cleanup.border < 2; ++cleanup.border) {
        const Mask expected =
            reference::fill_holes(mask.at(0), cleanup.connectivity, max_area, cleanup.border != 0);
        ASSERT_TRUE(matches(clean(foveal_fill_holes, upload(mask), max_area).at(0), expected));
      }
    }
  });
}

TEST_P(CleanupTest, DefaultsJoinForegroundAtCornersButNotBackground) {
  const Tensor diamond = upload(Array<float>({3, 3}, {0, 5, 0, 5, NAN, 5, 0, 5, 1}));
  cleanup.use_threshold = 1;
  cleanup.threshold = 2;
  EXPECT_THAT(clean(foveal_fill_holes, diamond, INT64_MAX).values,
              ElementsAre(0, 1, 0, 1, 1, 1, 0, 1, 0));
  EXPECT_THAT(clean(foveal_remove_small, diamond, 4).values,
              ElementsAre(0, 1, 0, 1, 0, 1, 0, 1, 0));
}

TEST_P(CleanupTest, SeveralValuesKeepTheirType) {
  cleanup.multivalue = 1;
  EXPECT_THAT(
      clean<int16_t>(foveal_remove_small, upload(Array<int16_t>({1, 4}, {-300, -300, 7, 0})), 2)
          .values,
      ElementsAre(-300, -300, 0, 0));
  EXPECT_THAT(
      clean<uint32_t>(foveal_remove_small, upload(Array<uint32_t>({3, 1}, {1, ~0U, ~0U})), 2)
          .values,
      ElementsAre(0, ~0U, ~0U));
}

TEST_P(CleanupTest, RefusesBadRequestsAndWritesNothing) {
  const Tensor image = upload(Array<uint16_t>(Shape{4, 5}));
  const Tensor output = poisoned<uint16_t>({4, 5});
  const foveal_status invalid = FOVEAL_INVALID_ARGUMENT;
  EXPECT_REFUSED(foveal_remove_small(context(), image, 2, output, nullptr), FOVEAL_INVALID_TYPE,
                 "must be bool");
  cleanup.multivalue = 1;
  EXPECT_REFUSED(foveal_remove_small(context(), image, -2, output, &cleanup), invalid,
                 "min_area is -2");
  EXPECT_REFUSED(foveal_remove_small(context(), image, 2, image, &cleanup), invalid,
                 "output overlaps image");
  EXPECT_REFUSED(foveal_keep_largest(context(), image, -1, output, &cleanup), invalid, "k is -1");
  EXPECT_REFUSED(foveal_keep_largest(context(), poisoned<float>({4, 5}), 1, output, &cleanup),
                 FOVEAL_INVALID_TYPE, "needs integers");
  EXPECT_TRUE(output.is_untouched());
}

ON_EVERY_BACKEND(CleanupTest);

}  // namespace
