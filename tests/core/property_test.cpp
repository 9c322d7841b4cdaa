// Every operation against its reference, on seeded cases. FOVEAL_CASES and FOVEAL_FIRST_SEED set
// how many and which, for a longer search or to repeat a failure.
#include <cstdlib>

#include "tests/support/case.h"

namespace {

int from_environment(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::stoi(text);
}

class PropertyTest : public BackendTest {
 protected:
  void check_cases(CaseMaker make) {
    const uint64_t first = from_environment("FOVEAL_FIRST_SEED", 0);
    const uint64_t end = first + from_environment("FOVEAL_CASES", 200);
    for (uint64_t seed = first; seed < end && !HasFailure(); ++seed) {
      SCOPED_TRACE("seed " + std::to_string(seed));
      const std::unique_ptr<Case> one = make({context(), device(), seed});
      ASSERT_OK(foveal_context_prefer_variant(context(), nullptr));
      const std::vector<std::string> usual =
          variants_run_by([&] { EXPECT_OK(one->run(context())); });
      one->check();
      check_same_bits_on_other_threads(*one, 1 + seed % 2 * 4);
      if (!usual.empty()) check_another_variant(*one, usual, seed);
    }
  }

 private:
  void check_same_bits_on_other_threads(Case& one, int threads) {
    const std::vector<unsigned char> before = one.output_bytes();
    one.poison_outputs();
    ASSERT_OK(foveal_context_set_threads(context(), threads));
    EXPECT_OK(one.run(context()));
    EXPECT_TRUE(one.output_bytes() == before) << "other bits on " << threads << " threads";
    ASSERT_OK(foveal_context_set_threads(context(), context_options().threads));
  }

  // A tuning table may pick any variant that accepts a call, so try some until one does.
  void check_another_variant(Case& one, const std::vector<std::string>& usual, uint64_t seed) {
    Random random(seed);
    const std::string& replaced = usual[random.between(0, usual.size() - 1)];
    std::vector<std::string> rivals = variants_of(replaced.substr(0, replaced.find('.')));
    for (int attempt = 0; attempt < 6; ++attempt) {
      const std::string& rival = rivals[random.between(0, rivals.size() - 1)];
      if (rival == replaced) continue;
      SCOPED_TRACE(rival);
      ASSERT_OK(foveal_context_prefer_variant(context(), rival.c_str()));
      one.poison_outputs();
      if (variants_run_by([&] { EXPECT_OK(one.run(context())); }) != usual) return one.check();
    }
  }
};

TEST_P(PropertyTest, Label) { check_cases(label_case); }
TEST_P(PropertyTest, Cleanups) { check_cases(cleanup_case); }
TEST_P(PropertyTest, Conv) { check_cases(conv_case); }
TEST_P(PropertyTest, ConvPlan) { check_cases(conv_plan_case); }
TEST_P(PropertyTest, Im2col) { check_cases(im2col_case); }
TEST_P(PropertyTest, Quantile) { check_cases(quantile_case); }
TEST_P(PropertyTest, Gaussian) { check_cases(gaussian_case); }
TEST_P(PropertyTest, Background) { check_cases(background_case); }
TEST_P(PropertyTest, Threshold) { check_cases(threshold_case); }
TEST_P(PropertyTest, Distance) { check_cases(distance_case); }
TEST_P(PropertyTest, Expand) { check_cases(expand_case); }
TEST_P(PropertyTest, Watershed) { check_cases(watershed_case); }
TEST_P(PropertyTest, Select) { check_cases(select_case); }
TEST_P(PropertyTest, Measure) { check_cases(measure_case); }
TEST_P(PropertyTest, Pyramid) { check_cases(pyramid_case); }
TEST_P(PropertyTest, Foveate) { check_cases(foveate_case); }
TEST_P(PropertyTest, Backward) { check_cases(backward_case); }
TEST_P(PropertyTest, Spot) { check_cases(spot_case); }

ON_EVERY_BACKEND(PropertyTest);

}  // namespace
