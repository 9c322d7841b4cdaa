#include "tools/command/io/raster.h"

#include <cstring>
#include <utility>

#include "tools/support/text.h"

namespace io {

namespace {

template <typename Word, typename Swap>
void swap_each(unsigned char* elements, size_t bytes, Swap swap) {
  auto* words = reinterpret_cast<Word*>(elements);
  std::transform(words, reinterpret_cast<Word*>(elements + bytes), words, swap);
}

}  // namespace

int64_t element_count(const std::vector<int64_t>& shape) {
  int64_t elements = 1;
  for (const int64_t extent : shape) {
    if (__builtin_mul_overflow(elements, extent, &elements)) return INT64_MAX;
  }
  return elements;
}

size_t byte_count(foveal_dtype type, const std::vector<int64_t>& shape) {
  const int64_t elements = element_count(shape);
  if (elements <= kMostElements) return elements * type.bits / 8;
  throw std::runtime_error("it needs an array of shape " + shape_text(shape) +
                           ", which is over the " + std::to_string(kMostElements) +
                           " elements that one may hold");
}

Raster::Raster(foveal_dtype type, std::vector<int64_t> extents)
    : dtype(type), shape(std::move(extents)), bytes(byte_count(dtype, shape)) {}

Raster Raster::strided(std::vector<int64_t> extents, const std::vector<int64_t>& strides,
                       int64_t first) const {
  Raster result(dtype, std::move(extents));
  const int64_t element = dtype.bits / 8;
  // The last axes are copied at once, as far as they are dense.
  size_t outer = strides.size();
  int64_t run = 1;
  while (outer > 0 && strides[outer - 1] == run) run *= result.shape[--outer];
  std::vector<int64_t> index(outer);
  int64_t from = first;
  for (auto* to = result.bytes.begin(); to != result.bytes.end(); to += run * element) {
    std::memcpy(to, &bytes[from * element], run * element);
    for (size_t axis = index.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < result.shape[axis]) break;
      from -= std::exchange(index[axis], 0) * strides[axis];
    }
  }
  return result;
}

std::vector<int64_t> Raster::strides() const {
  std::vector<int64_t> steps(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) steps[axis - 1] = steps[axis] * shape[axis];
  return steps;
}

Raster Raster::slice(int64_t index) const {
  Raster result(dtype, {shape.begin() + 1, shape.end()});
  std::copy_n(row(index), row_bytes(), result.bytes.begin());
  return result;
}

void Raster::refuse_type() const {
  throw std::runtime_error("its " + std::to_string(dtype.bits) + "-bit type is not supported");
}

Raster as_floats(const Raster& raster) {
  return raster.mapped<float>([](auto value) { return static_cast<float>(value); });
}

Raster transposed(Raster raster, const std::vector<size_t>& order, int64_t first) {
  if (order.size() == raster.shape.size() && std::is_sorted(order.begin(), order.end()))
    return raster;
  const std::vector<int64_t> dense = raster.strides();
  std::vector<int64_t> extents;
  std::vector<int64_t> strides;
  for (const size_t axis : order) {
    extents.push_back(raster.shape[axis]);
    strides.push_back(dense[axis]);
  }
  return raster.strided(extents, strides, first);
}

void swap_bytes(unsigned char* elements, size_t bytes, foveal_dtype type) {
  if (type.bits == 16)
    swap_each<uint16_t>(elements, bytes, [](uint16_t word) { return __builtin_bswap16(word); });
  if (type.bits == 32)
    swap_each<uint32_t>(elements, bytes, [](uint32_t word) { return __builtin_bswap32(word); });
  if (type.bits == 64)
    swap_each<uint64_t>(elements, bytes, [](uint64_t word) { return __builtin_bswap64(word); });
}

std::string shape_text(const std::vector<int64_t>& shape) {
  return "[" + support::joined(shape, ", ") + "]";
}

}  // namespace io
