#include <algorithm>
#include <cmath>
#include <vector>

#include "runtime/core/arguments.h"
#include "runtime/core/structs.h"
#include "runtime/ops/quantile/options.h"
#include "runtime/ops/quantile/quantile_kernel.h"
#include "runtime/ops/repack/repack.h"

namespace foveal {
namespace {

// The checked shapes of a call.
struct Request {
  foveal_quantile_options options;
  Dims kept, reduced;  // Axes.
  Spec output;
};

Request read_request(const Spec& x, size_t q_count, const foveal_quantile_options* given) {
  const Dims& shape = x.shape;
  Request request{read_options(given), {}, {}, {}};
  const foveal_quantile_options& options = request.options;
  require(q_count <= kMostElements, "q_count is ", q_count, ", but may be at most ", kMostElements);

  const int rank = shape.size();
  const bool last_only = options.axes == nullptr;
  require(!last_only || options.axis_count == 0, "axes is null, but axis_count is ",
          options.axis_count);
  std::array<bool, FOVEAL_MAX_RANK> is_reduced{};
  for (int index = 0; index < (last_only ? 1 : options.axis_count); ++index) {
    const int axis = last_only ? -1 : options.axes[index];
    require(axis >= -rank && axis < rank, "axis is ", axis, ", but x has ", rank, " axes");
    bool& seen = is_reduced[(axis + rank) % rank];
    require(!seen, "axis ", axis, " is named twice");
    seen = true;
  }

  request.output = {quantile_type(x.type, options.method), {static_cast<int64_t>(q_count)}};
  Dims row;
  for (int axis = 0; axis < rank; ++axis) {
    (is_reduced[axis] ? request.reduced : request.kept).push_back(axis);
    (is_reduced[axis] ? row : request.output.shape).push_back(shape[axis]);
  }
  require_indexable("x", "row", row);
  const bool has_rows = request.output.shape.part(1, request.output.shape.size()).product() > 0;
  require(row.product() > 0 || !has_rows || options.nan_policy == FOVEAL_NAN_SANITIZE,
          "x has shape ", shape, ", but an empty row has no quantile");
  return request;
}

// As (batch, row, element). Short rows are read where they lie, whatever their stride.
Held as_rows(Call& call, const View& input, const Request& request) {
  View ordered = input.permuted(request.kept + request.reduced);
  if (ordered.type == Type::kBool) ordered.type = Type::kUint8;
  const Type type = selected_type(ordered.type);
  const int kept = request.kept.size();
  const std::optional<View> rows = ordered.merged(kept, ordered.rank());
  // The fewest batch axes that leave the other kept axes evenly spaced.
  int batch_axes = 0;
  while (rows && !rows->merged(batch_axes, kept)) ++batch_axes;
  if (rows && !rows->merged(0, batch_axes)) batch_axes = 0;
  // A batch of a few rows each would leave most of a vector, or of a block, idle.
  constexpr int64_t kFewestRows = 16;
  const bool is_short = rows && rows->shape[kept] <= longest_strided(call, type);
  if (is_short && batch_axes > 0 && ordered.shape.part(batch_axes, kept).product() >= kFewestRows) {
    return arranged(call, ordered, type, {batch_axes, kept, ordered.rank()});
  }
  Held flat = arranged(call, ordered, type, {kept, ordered.rank()}, is_short ? -1 : 1);
  flat.view = flat.view.with_axis(0);
  return flat;
}

}  // namespace

}  // namespace foveal

using namespace foveal;

foveal_status foveal_quantile_options_init(foveal_quantile_options* options, size_t size) {
  return init_struct(__func__, options, size);
}

foveal_status foveal_quantile_query(const foveal_tensor* x, size_t q_count,
                                    const foveal_quantile_options* options, foveal_spec* spec) {
  return guarded("foveal_quantile", [&] {
    write_spec(read_request(read_spec("x", x, kRealTypes), q_count, options).output, spec);
  });
}

foveal_status foveal_quantile(foveal_context* context, const foveal_tensor* x, const double* q,
                              size_t q_count, const foveal_tensor* output,
                              const foveal_quantile_options* options) {
  return guarded(__func__, [&] {
    Call call(context);
    Arguments arguments(call);
    const View input = arguments.input("x", x, kRealTypes);
    const Request request = read_request({input.type, input.shape}, q_count, options);
    const int32_t nan_policy = request.options.nan_policy;
    require(q != nullptr || q_count == 0, "q is null");
    for (size_t index = 0; index < q_count && nan_policy != FOVEAL_NAN_SANITIZE; ++index) {
      require_range("q", q[index], 0, 1);
    }
    const View result = arguments.output("output", output, request.output);
    if (input.size() == 0 || q_count == 0) {
      call.zero(result);
      return;
    }

    std::vector<double> shares(q, q + q_count);
    for (double& share : shares) share = std::isnan(share) ? 0 : std::clamp(share, 0.0, 1.0);
    const Held rows = as_rows(call, input, request);
    const Dims& shape = rows.view.shape;
    select_quantiles(call, rows.view, {shares.data(), request.options.method, nan_policy},
                     result.reshaped({result.shape[0], shape[0], shape[1]}));
  });
}
