#include "runtime/ops/background/background.h"

#include <algorithm>

#include "kernels/cells.h"
#include "kernels/neighbours.h"
#include "kernels/surface.h"
#include "runtime/halide/buffer.h"
#include "runtime/ops/common/batch.h"
#include "runtime/ops/common/images.h"
#include "runtime/ops/quantile/quantile_kernel.h"

namespace foveal {
namespace {

// Of each row of (row, element), with NaN left out.
Held medians(Call& call, const View& rows) {
  constexpr double kHalf = 0.5;
  Held result = make_tensor(call, {real_type(rows.type), {rows.shape[0]}});
  select_quantiles(call, rows.with_axis(0), {&kHalf, FOVEAL_METHOD_LINEAR, FOVEAL_NAN_OMIT},
                   result.view.reshaped({1, 1, rows.shape[0]}));
  return result;
}

Held medians_of_cells(Call& call, View volumes, const CellGrid& grid) {
  for (int axis = 2; axis >= 0; --axis) {
    volumes = volumes.slice(axis + 1, grid.first[axis], grid.cells[axis] * grid.pitch[axis])
                  .split(axis + 1, grid.cells[axis]);
  }
  const View by_cell = volumes.permuted({0, 1, 3, 5, 2, 4, 6});
  const Held cells = make_tensor(call, {by_cell.type, by_cell.shape});
  call.run(kernels::kCells, Choice(by_cell.type).trait(tags::cells::kStrided),
           Buffer(call, by_cell), Buffer(call, cells.view));
  const int64_t pixels = grid.pitch.product();
  return medians(call, cells.view.reshaped({cells.view.size() / pixels, pixels}));
}

// `values` is (n, z, y, x).
Held medians_of_neighbours(Call& call, const View& values, int neighbourhood) {
  const Held all = make_tensor(call, {values.type, Dims{neighbourhood} + values.shape});
  call.run(kernels::kNeighbours, Choice(values.type).trait(tags::neighbours::kDense),
           Buffer(call, values), Buffer(call, all.view));
  return medians(call, all.view.reshaped({neighbourhood, values.size()}).permuted({1, 0}));
}

Spec result_of(const Spec& image, const int64_t* size, int32_t ndim) {
  CellGrid("size", size, BatchAxes(image.shape, ndim).size);
  return {real_type(image.type), image.shape};
}

}  // namespace

CellGrid::CellGrid(const char* name, const int64_t* wanted, const Dims& size)
    : cells{1, 1, 1}, pitch{1, 1, 1}, first{0, 0, 0} {
  require(wanted != nullptr, name, " is null");
  for (int i = 0; i < size.size(); ++i) {
    require_at_least(name, wanted[i], 1);
    const int axis = 3 - size.size() + i;
    const int64_t side = std::max<int64_t>(size[i], 1);
    const int64_t about = std::min(wanted[i], side);
    pitch[axis] = side / ((side + about / 2) / about);
    cells[axis] = side / pitch[axis];
    first[axis] = side % pitch[axis] / 2;
  }
  require(size.product() == 0 || cost() <= kMostElements, name, " makes ", cells.product(),
          " cells, but there may be at most ", kMostElements / neighbourhood());
}

void find_background(Call& call, const View& volumes, const CellGrid& grid, const View& output) {
  const View result = output.reshaped(volumes.shape);
  const int64_t cost = std::max({span_per_entry(volumes), span_per_entry(result), grid.cost()});
  for_each_group(volumes.shape[0], cost, [&](int64_t first, int64_t count) {
    const Dims shape = Dims{count} + grid.cells;
    const Held own = medians_of_cells(call, volumes.slice(0, first, count), grid);
    const Held smooth = medians_of_neighbours(call, own.view.reshaped(shape), grid.neighbourhood());
    const Held overall = medians(call, smooth.view.reshaped({count, grid.cells.product()}));
    const auto number = [](int64_t value) { return static_cast<int>(value); };
    call.run(kernels::kSurface, Choice(result.type).trait(tags::surface::kDense),
             Buffer(call, smooth.view.reshaped(shape)), Buffer(call, overall.view),
             number(grid.first[2]), number(grid.first[1]), number(grid.first[0]),
             number(grid.pitch[2]), number(grid.pitch[1]), number(grid.pitch[0]),
             Buffer(call, result.slice(0, first, count)));
  });
}

}  // namespace foveal

using namespace foveal;

foveal_status foveal_background_query(const foveal_tensor* image, const int64_t* size, int32_t ndim,
                                      foveal_spec* spec) {
  return guarded("foveal_background", [&] {
    write_spec(result_of(read_spec("image", image, kRealTypes), size, ndim), spec);
  });
}

foveal_status foveal_background(foveal_context* context, const foveal_tensor* image,
                                const int64_t* size, int32_t ndim, const foveal_tensor* output) {
  return guarded(__func__, [&] {
    Call call(context);
    Arguments arguments(call);
    const View input = arguments.input("image", image, kRealTypes);
    const View result =
        arguments.output("output", output, result_of({input.type, input.shape}, size, ndim));
    const BatchAxes axes(input.shape, ndim);
    const CellGrid grid("size", size, axes.size);
    axes.for_volumes(call, input, result, [&](const View& volumes, const View& part) {
      find_background(call, volumes, grid, part);
    });
  });
}
