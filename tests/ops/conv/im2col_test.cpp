#include "tests/ops/conv/form.h"
#include "tests/ops/conv/reference.h"
#include "tests/support/backend.h"

namespace {

class Im2colTest : public BackendTest {
 protected:
  foveal_conv_options options = defaults(foveal_conv_options_init);

  template <typename Result = float>
  Array<Result> unfold(const Tensor& x, const std::vector<int32_t>& kernel) {
    const auto axes = static_cast<int32_t>(kernel.size());
    foveal_spec spec{};
    EXPECT_OK(foveal_im2col_query(x, kernel.data(), axes, &options, &spec));
    const Tensor output = poisoned(spec);
    EXPECT_OK(foveal_im2col(context(), x, kernel.data(), axes, output, &options));
    return output.read<Result>();
  }

  void check_random_case(int seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    ConvLayer layer =
        random_conv_for_form(seed, seed % 3 == 1 ? "shallow_thin_step1" : "shallow_thin");
    options = layer.options;
    options.groups = 1;
    options.activation = FOVEAL_ACTIVATION_NONE;
    layer.x[1] = layer.weight[1];
    const Array<uint16_t> x = Random(seed).noise<uint16_t>(layer.x);
    const Array<double> expected =
        reference::im2col(x.as<double>(), {layer.weight.begin() + 2, layer.weight.end()}, options);

    const std::vector<int32_t> kernel(layer.weight.begin() + 2, layer.weight.end());
    EXPECT_TRUE(matches(unfold(upload(x), kernel), expected));
    EXPECT_TRUE(matches(unfold<double>(upload(x.as<int32_t>()), kernel), expected));
    const std::vector<size_t> order = moving(x.shape.size(), 1, x.shape.size() - 1);
    options.layout = FOVEAL_CHANNELS_LAST;
    EXPECT_TRUE(matches(unfold(upload(x.as<float>().permuted(order), 1), kernel), expected));
    EXPECT_TRUE(
        matches(unfold<double>(upload(x.as<double>().permuted(order), 1), kernel), expected));
  }
};

TEST_P(Im2colTest, EveryVariantMatchesReference) {
  for_each_variant("im2col", [&] {
    for (int seed = 0; seed < 20; ++seed) check_random_case(seed);
  });
}

TEST_P(Im2colTest, GivesTheWorkedExampleAndKeepsEveryBit) {
  EXPECT_TRUE(
      matches(unfold(upload(Floats({1, 3}, {1, 2, 3})), {2}), Floats({2, 2}, {1, 2, 2, 3})));
  options.padding_before[0] = 1;
  EXPECT_TRUE(matches(unfold(upload(Floats({1, 3}, {NAN, 1e-42F, INFINITY})), {1}),
                      Floats({1, 4}, {0, NAN, 1e-42F, INFINITY})));
  using Doubles = Array<double>;
  EXPECT_TRUE(matches(unfold<double>(upload(Doubles({1, 4}, {NAN, 1e-320, INFINITY, 0.1})), {1}),
                      Doubles({1, 5}, {0, NAN, 1e-320, INFINITY, 0.1})));
  EXPECT_THAT(unfold(upload(Floats({0, 2, 4})), {2}).shape, testing::ElementsAre(0, 4, 4));
}

TEST_P(Im2colTest, TakesNoOptionsOrLongerOnes) {
  const int32_t kernel = 2;
  const Tensor output = poisoned<float>({2, 2});
  ASSERT_OK(
      foveal_im2col(context(), upload(Floats({1, 3}, {1, 2, 3})), &kernel, 1, output, nullptr));
  EXPECT_THAT(output.read<float>().values, testing::ElementsAre(1, 2, 2, 3));

  struct {
    foveal_conv_options known;
    std::array<char, 2000> later;
  } newer{};
  ASSERT_OK(foveal_conv_options_init(&newer.known, sizeof newer));
  output.poison();
  ASSERT_OK(foveal_im2col(context(), upload(Floats({1, 3}, {4, 5, 6})), &kernel, 1, output,
                          &newer.known));
  EXPECT_THAT(output.read<float>().values, testing::ElementsAre(4, 5, 5, 6));
}

TEST_P(Im2colTest, RefusesBadRequestsAndWritesNothing) {
  const Tensor x = upload(Floats({1, 2, 4, 4}));
  const Tensor output = poisoned<float>({1, 8, 9});
  const auto with = [&](const std::vector<int32_t>& kernel) {
    return foveal_im2col(context(), x, kernel.data(), static_cast<int32_t>(kernel.size()), output,
                         &options);
  };
  const foveal_status invalid = FOVEAL_INVALID_ARGUMENT;
  EXPECT_REFUSED(with({2, 0}), invalid, "kernel_size is 0");
  EXPECT_REFUSED(with({2}), invalid, "x has shape [1, 2, 4, 4]");
  EXPECT_REFUSED(with({2, 5}), invalid, "the kernel reaches over 5");
  EXPECT_REFUSED(with({INT32_MAX, INT32_MAX}), invalid, "kernel_size is");
  EXPECT_REFUSED(with({3, 3}), invalid, "output has shape [1, 8, 9]");
  options.padding_after[0] = options.padding_after[1] = 30000;
  EXPECT_REFUSED(with({2, 2}), invalid, "the output");
  options.groups = 2;
  EXPECT_REFUSED(with({2, 2}), invalid, "groups is 2");
  EXPECT_TRUE(output.is_untouched());
}

ON_EVERY_BACKEND(Im2colTest);

}  // namespace
