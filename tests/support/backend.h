// The fixture that runs a test once per CPU instruction set, and once on the GPU.
#pragma once

#include <foveal/foveal.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tests/support/tensor.h"

using Context = std::unique_ptr<foveal_context, decltype(&foveal_context_destroy)>;

// Skipped where the machine lacks the backend, unless FOVEAL_REQUIRE_GPU is set and it is the GPU.
class BackendTest : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override;
  void TearDown() override { foveal_context_destroy(context_); }

  foveal_context* context() const { return context_; }
  bool on_gpu() const { return std::string(GetParam()) == "cuda"; }
  foveal_device device() const { return {on_gpu() ? FOVEAL_CUDA : FOVEAL_CPU, 0}; }
  foveal_context_options context_options() const;
  // A context like the fixture's, down to the instruction set.
  Context open_twin(const foveal_context_options& settings) const;

  template <typename Element>
  Tensor upload(const Array<Element>& array, int misalignment = 0) const {
    const Tensor tensor(context_, device(), dtype_of<Element>(), array.shape, misalignment);
    tensor.write(array);
    return tensor;
  }
  template <typename Element>
  Tensor poisoned(const Shape& shape, int misalignment = 0) const {
    return {context_, device(), dtype_of<Element>(), shape, misalignment};
  }
  Tensor poisoned(const foveal_spec& spec) const {
    return {context_, device(), spec.dtype, {spec.shape, spec.shape + spec.ndim}};
  }

  // Runs `sweep` once per variant of a kernel, preferring it, and fails if it never ran.
  void for_each_variant(const std::string& kernel, const std::function<void()>& sweep) const;
  // For a sweep that shapes its cases to the variant's form. Only spot takes those with the tag
  // "finite", so a sweep has either them or the others.
  void for_each_variant(const std::string& kernel,
                        const std::function<void(const std::string& form)>& sweep,
                        bool finite = false) const;

  // The name of the variant that a sweep is for.
  const std::string& swept_variant() const { return swept_variant_; }

  // The most bytes of scratch that `body` holds at once, in the context that it is given.
  size_t peak_scratch(const std::function<void(foveal_context*)>& body) const;

  // The kernels that `body` runs, in order.
  std::vector<std::string> kernels_run_by(const std::function<void()>& body) const;
  std::vector<std::string> variants_run_by(const std::function<void()>& body) const;
  // Those for this device that serve any shape.
  std::vector<std::string> variants_of(const std::string& kernel) const;

 private:
  foveal_context* context_ = nullptr;
  mutable std::string swept_variant_;
};

#define ON_BACKENDS(Suite, ...)                                     \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::Values(__VA_ARGS__), \
                           [](const auto& test) { return std::string(test.param); })
#define ON_EVERY_BACKEND(Suite) ON_BACKENDS(Suite, "baseline", "avx2", "avx512", "cuda")

#define EXPECT_REFUSED(call, status, words)                      \
  do {                                                           \
    EXPECT_EQ(call, status) << foveal_last_error();              \
    EXPECT_THAT(foveal_last_error(), testing::HasSubstr(words)); \
  } while (false)

// The options that an _init function gives.
template <typename Struct>
Struct defaults(foveal_status (*init)(Struct*, size_t)) {
  Struct value;
  EXPECT_OK(init(&value, sizeof value));
  return value;
}

// Names the first element that differs, rather than printing both arrays. NaN equals NaN.
template <typename Actual, typename Expected>
testing::AssertionResult matches(const Array<Actual>& actual, const Array<Expected>& expected,
                                 double tolerance = 0) {
  if (actual.shape != expected.shape) {
    return testing::AssertionFailure() << "shape " << testing::PrintToString(actual.shape)
                                       << ", expected " << testing::PrintToString(expected.shape);
  }
  for (size_t i = 0; i < actual.values.size(); ++i) {
    const auto a = static_cast<double>(actual.values[i]);
    const auto b = static_cast<double>(expected.values[i]);
    if (a == b || std::abs(a - b) <= tolerance || (std::isnan(a) && std::isnan(b))) continue;
    return testing::AssertionFailure()
           << "element " << i << " of " << testing::PrintToString(actual.shape) << " is " << a
           << ", expected " << b;
  }
  return testing::AssertionSuccess();
}

// The least and the greatest of the values that are finite, or zeros.
inline std::pair<double, double> finite_range(const Array<double>& array) {
  double low = INFINITY, high = -INFINITY;
  for (const double value : array.values) {
    if (std::isfinite(value)) low = std::min(low, value), high = std::max(high, value);
  }
  return low > high ? std::pair(0.0, 0.0) : std::pair(low, high);
}

// For a reference that marks with NaN the elements that it leaves open.
inline testing::AssertionResult matches_where_defined(Array<float> actual,
                                                      const Array<double>& expected,
                                                      double tolerance) {
  for (size_t i = 0; i < std::min(actual.values.size(), expected.values.size()); ++i) {
    if (std::isnan(expected.values[i])) actual.values[i] = NAN;
  }
  return matches(actual, expected, tolerance);
}

// Every height and every width from 1 to 67, where the tails of tiles and vectors go wrong.
std::vector<std::pair<int, int>> tail_sizes();
