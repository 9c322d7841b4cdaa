#include "tests/reference/conv.h"
#include "tests/support/backend.h"
#include "tests/support/conv_case.h"

namespace {

using Floats = Array<float>;

class Im2colTest : public BackendTest {
 protected:
  foveal_conv_options options = defaults(foveal_conv_options_init);

  Floats unfold(const Tensor& x, const std::vector<int32_t>& kernel) {
    const auto axes = static_cast<int32_t>(kernel.size());
    foveal_spec spec{};
    EXPECT_OK(foveal_im2col_query(x, kernel.data(), axes, &options, &spec));
    const Tensor output = poisoned(spec);
    EXPECT_OK(foveal_im2col(context(), x, kernel.data(), axes, output, &options));
    return output.read<float>();
  }

  // The matrix is the convolution with one filter per row, each of which picks one value.
  void check_random_case(int seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    ConvCase layer = random_conv_case(seed, "shallow_thin");
    options = layer.options;
    options.groups = 1;
    options.activation = FOVEAL_ACTIVATION_NONE;
    layer.x[1] = layer.weight[1];
    layer.weight[0] = 1;
    const auto rows = static_cast<int64_t>(Floats(layer.weight).values.size());
    layer.weight[0] = rows;
    Floats picks(layer.weight);
    for (int64_t row = 0; row < rows; ++row) picks.values[row * rows + row] = 1;
    const Array<uint16_t> x = Random(seed).noise<uint16_t>(layer.x);
    Array<double> expected = reference::conv(x.as<double>(), picks, {}, options);
    expected.shape = {x.shape[0], rows,
                      size_of({expected.shape.begin() + 2, expected.shape.end()})};

    const std::vector<int32_t> kernel(layer.weight.begin() + 2, layer.weight.end());
    EXPECT_TRUE(matches(unfold(upload(x), kernel), expected));
    std::vector<size_t> order{0};
    for (size_t axis = 2; axis < x.shape.size(); ++axis) order.push_back(axis);
    order.push_back(1);
    options.layout = FOVEAL_CHANNELS_LAST;
    EXPECT_TRUE(matches(unfold(upload(x.as<float>().permuted(order), 1), kernel), expected));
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
  EXPECT_THAT(unfold(upload(Floats({0, 2, 4})), {2}).shape, testing::ElementsAre(0, 4, 4));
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
