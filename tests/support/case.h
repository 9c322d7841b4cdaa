// Seeded calls of every operation, random in shape, type, strides, offset and options. Each holds
// its tensors and can check its outputs, so that any kind of test can make use of any operation.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>

#include "tests/support/backend.h"

using Values = Array<double>;  // Holds all but 64-bit integers exactly.

class Case {
 public:
  // Tensors are allocated and read through this context.
  struct Origin {
    foveal_context* context;
    foveal_device device;
    uint64_t seed;
    int height = 0, width = 0;  // Of an image, unless they are left to chance.
  };

  explicit Case(const Origin& origin) : random(origin.seed), origin_(origin) {}
  virtual ~Case() = default;
  Case(const Case&) = delete;
  Case& operator=(const Case&) = delete;

  // On any context of the same device. It allocates nothing of its own.
  virtual foveal_status run(foveal_context* context) = 0;

  // The outputs against a reference; the guards and the inputs against what they were.
  void check() const;
  void poison_outputs() const;
  // All bytes of the outputs, one after the other.
  std::vector<unsigned char> output_bytes() const;

 protected:
  virtual void check_outputs() const = 0;

  // With random strides and offset, and gaps that would spoil a result. An axis may get stride 0,
  // and `values` then change to match.
  const foveal_tensor* input(Exact& values, foveal_dtype dtype);
  const foveal_tensor* input(Values& values, foveal_dtype dtype) {
    Exact exact = values.as<long double>();
    const foveal_tensor* tensor = input(exact, dtype);
    values = exact.as<double>();
    return tensor;
  }
  // The same, for `values` that stay in their own order: axis i of the tensor is their order[i].
  template <typename Number>
  const foveal_tensor* input(Array<Number>& values, foveal_dtype dtype,
                             const std::vector<size_t>& order) {
    Array<Number> permuted = values.permuted(order);
    const foveal_tensor* tensor = input(permuted, dtype);
    values = permuted.permuted(inverse_of(order));
    return tensor;
  }
  const foveal_tensor* dense_input(const Exact& values, foveal_dtype dtype, int misalignment = 0);
  const Tensor* output(const foveal_spec& spec);
  // With that chance, an output from a struct of them, which then is in `wanted`; otherwise null.
  template <typename Query, typename Options>
  const foveal_tensor* optional_output(Query query, const foveal_tensor* image,
                                       const Options& options, int32_t which, double chance = 0.6) {
    if (!random.chance(chance)) return nullptr;
    foveal_spec spec{};
    EXPECT_OK(query(image, &options, which, &spec));
    return (wanted[which] = output(spec))->get();
  }

  // From 1 to `longest`, favouring the very short and those next to a multiple of a tile.
  int side(int longest);
  bool has_fixed_size() const { return origin_.width > 0; }
  int height(int longest) { return has_fixed_size() ? origin_.height : side(longest); }
  int width(int longest) { return has_fixed_size() ? origin_.width : side(longest); }
  // Floats from 0 to 1, and integers over their whole range.
  Values noise(const Shape& shape, foveal_dtype dtype);
  // Half the time one of `usual`, and otherwise any.
  foveal_dtype any_type(std::initializer_list<foveal_dtype> usual) {
    return random.chance(0.5) ? random.among(usual)
                              : kEveryType[random.between(0, kEveryType.size() - 1)];
  }
  // Finite values that a narrower type would spoil: integers next to their limits, and floats of
  // one magnitude or of many, up to 1e300 and down to 1e-300. They may differ only in their last
  // bits.
  Exact extremes(const Shape& shape, foveal_dtype dtype);
  // Mostly gives floats missing pixels: scattered, or in long runs.
  void spoil(Exact& values, foveal_dtype dtype);
  // Stretches of values from `palette`, and otherwise zero.
  Values patches_of(const Shape& shape, const std::vector<double>& palette);

  Random random;
  std::map<int32_t, const Tensor*> wanted;

 private:
  const foveal_tensor* keep_input(const Tensor& tensor);

  Origin origin_;
  std::vector<std::unique_ptr<Tensor>> inputs_, outputs_;
  std::vector<std::vector<unsigned char>> input_bytes_;
};

inline double largest_of(foveal_dtype dtype) {
  if (is_float(dtype) || dtype == kBool) return 1;
  return std::ldexp(1, dtype.bits - (dtype.code == FOVEAL_INT ? 1 : 0)) - 1;
}

std::unique_ptr<Case> label_case(const Case::Origin& origin);
std::unique_ptr<Case> cleanup_case(const Case::Origin& origin);
std::unique_ptr<Case> conv_case(const Case::Origin& origin);
std::unique_ptr<Case> conv_plan_case(const Case::Origin& origin);
std::unique_ptr<Case> im2col_case(const Case::Origin& origin);
std::unique_ptr<Case> quantile_case(const Case::Origin& origin);
std::unique_ptr<Case> gaussian_case(const Case::Origin& origin);
std::unique_ptr<Case> background_case(const Case::Origin& origin);
std::unique_ptr<Case> threshold_case(const Case::Origin& origin);
std::unique_ptr<Case> distance_case(const Case::Origin& origin);
std::unique_ptr<Case> expand_case(const Case::Origin& origin);
std::unique_ptr<Case> watershed_case(const Case::Origin& origin);
std::unique_ptr<Case> select_case(const Case::Origin& origin);
std::unique_ptr<Case> measure_case(const Case::Origin& origin);
std::unique_ptr<Case> pyramid_case(const Case::Origin& origin);
std::unique_ptr<Case> foveate_case(const Case::Origin& origin);
std::unique_ptr<Case> backward_case(const Case::Origin& origin);
std::unique_ptr<Case> spot_case(const Case::Origin& origin);

using CaseMaker = decltype(&label_case);

// An operation that joins this list is covered by the tests of faults, threads and memory.
inline constexpr std::array<std::pair<const char*, CaseMaker>, 18> kOperations{
    {{"label", label_case},
     {"cleanup", cleanup_case},
     {"conv", conv_case},
     {"conv_plan", conv_plan_case},
     {"im2col", im2col_case},
     {"quantile", quantile_case},
     {"gaussian", gaussian_case},
     {"background", background_case},
     {"threshold", threshold_case},
     {"distance", distance_case},
     {"expand", expand_case},
     {"watershed", watershed_case},
     {"select", select_case},
     {"measure", measure_case},
     {"pyramid", pyramid_case},
     {"foveate", foveate_case},
     {"backward", backward_case},
     {"spot", spot_case}}};

// Calls `body` with that many cases of each operation, and stops at the first that fails.
void for_each_case(const Case::Origin& first, int count, const std::function<void(Case&)>& body);
