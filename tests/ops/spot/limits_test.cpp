#include "tests/support/limits.h"

namespace {

class SpotLimitsTest : public LimitsTest {
 protected:
  Request spot(const Shape& images,
               foveal_spot_options options = defaults(foveal_spot_options_init)) const {
    return [=](foveal_context* on) {
      const foveal_spot_outputs outputs = defaults(foveal_spot_outputs_init);
      return on == nullptr
                 ? foveal_spot_query(phantom(images), &options, FOVEAL_OUTPUT_COUNT, &spec)
                 : foveal_spot(on, phantom(images), &outputs, &options);
    };
  }

  template <typename Field>
  void expect_spot_limit(Field foveal_spot_options::* field, double most, const char* words) const {
    foveal_spot_options at = defaults(foveal_spot_options_init);
    foveal_spot_options past = at;
    at.*field = static_cast<Field>(most);
    past.*field = static_cast<Field>(std::is_integral_v<Field> ? most + 1 : most + 0.001);
    expect_limit(spot({8, 8}, at), spot({8, 8}, past), words);
  }
};

TEST_P(SpotLimitsTest, ElementsOfOneImage) {
  expect_limit(spot({2, 1, kLongestSide - 1}), spot({2, 1, kLongestSide}), kTooManyElements);
}

TEST_P(SpotLimitsTest, OneSide) {
  expect_limit(spot({1, kLongestSide}), spot({1, kLongestSide + 1}), kTooLongASide);
}

TEST_P(SpotLimitsTest, Rows) {
  expect_limit(spot({(1 << 28) - 1, 1}), spot({1 << 28, 1}), "put its longest axis last");
}

TEST_P(SpotLimitsTest, Options) {
  using Options = foveal_spot_options;
  expect_spot_limit(&Options::sigma, 1e6, "sigma");
  expect_spot_limit(&Options::background_sigma, 1e6, "background_sigma");
  expect_spot_limit(&Options::top_k, 4096, "top_k");
  expect_spot_limit(&Options::patch_size, 16384, "patch_size");
  expect_spot_limit(&Options::extent, 1e6, "extent");
  expect_spot_limit(&Options::max_components, kMostElements - 1023, "max_components");
}

ON_EVERY_BACKEND(SpotLimitsTest);

}  // namespace
