// A table of unknown length is first made in one block with rows to spare, and then cut to size.
#include <vector>

#include "call.h"

namespace binding {
namespace {

int64_t product(const int64_t* sides, int32_t count) {
  return static_cast<int64_t>(bytes_of({FOVEAL_UINT, 8, 1}, sides, count));
}

// Successive frames have similar counts, so only one with many more than the last runs twice.
int64_t guessed_rows(int64_t pixels, int64_t last_rows) {
  constexpr int64_t kPixelsPerRow = 128, kMostRows = 1 << 24;
  return std::min(std::max(pixels / kPixelsPerRow, last_rows + last_rows / 4) + 16, kMostRows);
}

struct Column {
  nb::handle name;
  foveal_spec spec;
  size_t start, bytes;  // In the block.
  foveal_tensor tensor;
};

}  // namespace

Named Call::run_to_fit(nb::handle others, nb::handle columns) {
  static const nb::handle kRows = interned("max_components"), kCount = interned("count"),
                          kLabels = interned("labels");
  const auto set_rows = [&](int64_t rows) {
    for (const Slot& slot : operation_.inputs) {
      if (slot.name.is(kRows)) put(slot.offset, rows);
    }
  };
  Context& place = context();
  nb::dict arrays = allocate_all(others);
  const foveal_tensor &counts = output_named(kCount), &labels = output_named(kLabels);
  const int64_t images = product(counts.shape, counts.ndim);
  const int64_t pixels = product(labels.shape + counts.ndim, labels.ndim - counts.ndim);
  const uint64_t key = reinterpret_cast<uintptr_t>(&operation_) + (images << 32) + pixels;
  const int64_t guess = guessed_rows(pixels, place.last_rows(key));

  set_rows(guess);
  std::vector<Column> spare;
  spare.reserve(nb::len(columns));
  size_t bytes = 0;
  for (const nb::handle name : columns) {
    const foveal_spec spec = query(name);
    spare.push_back({name, spec, bytes, bytes_of(spec.dtype, spec.shape, spec.ndim), {}});
    bytes += (spare.back().bytes + 255) / 256 * 256;
  }
  const foveal_tensor& block =
      *allocate({{FOVEAL_UINT, 8, 1}, 1, {static_cast<int64_t>(bytes)}}).second;
  for (Column& column : spare) {
    column.tensor = {static_cast<char*>(block.data) + block.byte_offset + column.start,
                     block.device,
                     column.spec.ndim,
                     column.spec.dtype,
                     column.spec.shape,
                     nullptr,
                     0};
    set_output(column.name, &column.tensor);
  }
  invoke();

  int32_t rows = 0;
  try {
    rows = place.largest(counts);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ValueError)) throw;
    throw nb::value_error(
        nb::str("pass max_components, so that nothing waits: {}").format(error.value()).c_str());
  }
  place.last_rows(key) = rows;
  set_rows(rows);
  arrays.update(allocate_all(columns));
  if (rows > guess) {
    invoke();
  } else if (rows > 0) {
    std::vector<Runs> used;
    used.reserve(spare.size());
    for (const Column& column : spare) {
      const foveal_tensor& exact = output_named(column.name);
      const size_t pitch = column.bytes / images;
      used.push_back({static_cast<char*>(exact.data) + exact.byte_offset, column.tensor.data,
                      static_cast<size_t>(images), pitch / guess * rows, pitch});
    }
    place.gather(used);
  }
  return arrays;
}

}  // namespace binding
