#include "tests/support/case.h"

#include <algorithm>

namespace {

// Where a tensor's elements lie in its allocation.
struct Placement {
  Shape strides;
  int64_t first = 0, size = 1;

  int64_t of(int64_t flat, const Shape& shape) const {
    int64_t at = first;
    for (size_t axis = shape.size(); axis-- > 0; flat /= shape[axis]) {
      at += flat % shape[axis] * strides[axis];
    }
    return at;
  }
};

// Each departure from a dense layout is rare enough that the others are also seen on their own.
Placement scatter(Random& random, const Shape& shape) {
  std::vector<size_t> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (!order.empty() && random.chance(0.3)) {
    for (size_t& axis : order) std::swap(axis, order[random.between(0, order.size() - 1)]);
  }
  Placement placement{Shape(shape.size())};
  for (const size_t axis : order) {
    if (shape[axis] == 1 && random.chance(0.3)) {
      placement.strides[axis] = random.among({INT64_MIN, int64_t{-7}, int64_t{0}, INT64_MAX});
      continue;
    }
    if (random.chance(0.05)) continue;
    const int64_t stride = placement.size * (random.chance(0.1) ? random.between(2, 3) : 1);
    const bool is_reversed = random.chance(0.15);
    placement.strides[axis] = is_reversed ? -stride : stride;
    if (is_reversed) placement.first += stride * std::max<int64_t>(shape[axis] - 1, 0);
    placement.size = stride * std::max<int64_t>(shape[axis], 1);
    if (random.chance(0.25)) placement.size += random.among({1, 3, 4, 8});
  }
  return placement;
}

}  // namespace

const foveal_tensor* Case::keep_input(const Tensor& tensor) {
  inputs_.push_back(std::make_unique<Tensor>(tensor));
  input_bytes_.push_back(tensor.read_bytes());
  return inputs_.back()->get();
}

const foveal_tensor* Case::dense_input(const Exact& values, foveal_dtype dtype, int misalignment) {
  const Tensor dense(origin_.context, origin_.device, dtype, values.shape, misalignment);
  dense.write_exact(values);
  return keep_input(dense);
}

const foveal_tensor* Case::input(Exact& values, foveal_dtype dtype) {
  const int misalignment = random.chance(0.3) ? random.between(1, 7) : 0;
  if (random.chance(0.35)) return dense_input(values, dtype, misalignment);
  const Placement placement = scatter(random, values.shape);
  const long double gap = is_float(dtype) ? NAN : highest_of(dtype);
  Exact memory({placement.size}, std::vector<long double>(placement.size, gap));
  const int64_t count = size_of(values.shape);
  for (int64_t i = 0; i < count; ++i) memory(placement.of(i, values.shape)) = values.values[i];
  for (int64_t i = 0; i < count; ++i) values.values[i] = memory(placement.of(i, values.shape));
  const Tensor whole(origin_.context, origin_.device, dtype, memory.shape, misalignment);
  whole.write_exact(memory);
  return keep_input(whole.view(values.shape, placement.strides, placement.first));
}

const Tensor* Case::output(const foveal_spec& spec) {
  outputs_.push_back(std::make_unique<Tensor>(origin_.context, origin_.device, spec.dtype,
                                              Shape(spec.shape, spec.shape + spec.ndim),
                                              random.chance(0.3) ? random.between(1, 7) : 0));
  return outputs_.back().get();
}

void Case::check() const {
  check_outputs();
  for (size_t i = 0; i < inputs_.size(); ++i) {
    EXPECT_TRUE(inputs_[i]->read_bytes() == input_bytes_[i]) << "input " << i << " was changed";
  }
}

void Case::poison_outputs() const {
  for (const auto& tensor : outputs_) tensor->poison();
}

std::vector<unsigned char> Case::output_bytes() const {
  std::vector<unsigned char> all;
  for (const auto& tensor : outputs_) {
    const std::vector<unsigned char> bytes = tensor->read_bytes();
    all.insert(all.end(), bytes.begin(), bytes.end());
  }
  return all;
}

int Case::side(int longest) {
  const int tile = random.among({4, 8, 16, 32, 64, 128, 256});
  const int length = random.among({random.between(1, 3), random.between(1, longest),
                                   random.between(1, longest), tile + random.between(-1, 1)});
  return length <= longest ? length : random.between(1, longest);
}

Values Case::noise(const Shape& shape, foveal_dtype dtype) {
  Values values(shape);
  // A double cannot hold the largest 64-bit integer, and would round past it.
  const double largest = largest_of(dtype) * (dtype.bits == 64 && !is_float(dtype) ? 0.999 : 1);
  for (double& value : values.values) {
    const double drawn = random.uniform(dtype.code == FOVEAL_INT ? -largest - 1 : 0, largest);
    value = static_cast<double>(rounded_to(dtype, drawn));
  }
  return values;
}

Exact Case::extremes(const Shape& shape, foveal_dtype dtype) {
  const double decades = dtype == kFloat64 ? 300 : dtype == kFloat16 ? 4 : 30;
  const auto anywhere = [&]() -> long double {
    if (is_float(dtype))
      return random.among({-1, 1}) * std::pow(10.0, random.uniform(-decades, decades));
    const long double share = random.uniform(0, 1) + random.uniform(0, 0x1p-52);
    return lowest_of(dtype) +
           random.among({0.0L, 1.0L, share, share}) * (highest_of(dtype) - lowest_of(dtype));
  };
  const long double level = anywhere();
  const long double last_bit = is_float(dtype) ? level * (dtype == kFloat64   ? 0x1p-52
                                                          : dtype == kFloat32 ? 0x1p-23
                                                                              : 0x1p-7)
                                               : 1;
  const int kind = random.between(0, 2);
  Exact values(shape);
  for (long double& value : values.values) {
    if (kind == 0) value = anywhere();
    if (kind == 1) value = level * random.uniform(-1, 1);
    if (kind == 2) value = level + random.between(-20, 20) * last_bit;
    value = rounded_to(dtype, value);
  }
  return values;
}

void Case::spoil(Exact& values, foveal_dtype dtype) {
  if (!is_float(dtype) || random.chance(0.3)) return;
  const int longest = random.among({1, 1, 30, 1000});
  const double chance = random.among({0.002, 0.05, 0.5, 0.9}) / longest;
  int left = 0;
  for (long double& value : values.values) {
    if (random.chance(chance)) left = random.between(1, longest);
    if (left-- > 0) value = random.among<long double>({NAN, NAN, INFINITY, -INFINITY});
  }
}

Values Case::patches_of(const Shape& shape, const std::vector<double>& palette) {
  Values values(shape);
  const double density = random.among({0.1, 0.4, 0.6, 0.95});
  const double keeps = random.among({0.0, 0.6, 0.95});
  double current = 0;
  for (double& value : values.values) {
    if (!random.chance(keeps)) {
      current = random.chance(density) ? palette[random.between(0, palette.size() - 1)] : 0;
    }
    value = current;
  }
  return values;
}

void for_each_case(const Case::Origin& first, int count, const std::function<void(Case&)>& body) {
  for (const auto& [name, make] : kOperations) {
    for (Case::Origin origin = first; origin.seed < first.seed + count; ++origin.seed) {
      SCOPED_TRACE(std::string(name) + " with seed " + std::to_string(origin.seed));
      body(*make(origin));
      if (testing::Test::HasFailure()) return;
    }
  }
}
