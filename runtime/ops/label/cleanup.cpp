// remove_small, keep_largest and fill_holes: labelling with a filter, and a mask for a result.
#include <algorithm>

#include "runtime/core/structs.h"
#include "runtime/ops/label/holes.h"

namespace foveal {
namespace {

// Sets what differs between the three, from the options.
using Setup = ComponentJob (*)(const foveal_cleanup_options& options, int64_t amount);

int32_t connectivity_or(const foveal_cleanup_options& options, int32_t usual) {
  return options.connectivity != 0 ? options.connectivity : usual;
}

ComponentJob removing_small(const foveal_cleanup_options& options, int64_t min_area) {
  require_at_least("min_area", min_area, 0);
  require(options.border == 0, "border is set, but only fill_holes takes it");
  ComponentJob job;
  job.rules = read_rules(connectivity_or(options, 8), min_area, INT64_MAX, 0);
  return job;
}

ComponentJob keeping_largest(const foveal_cleanup_options& options, int64_t k) {
  require_at_least("k", k, 0);
  ComponentJob job = removing_small(options, 0);
  job.rules.keep_largest = static_cast<int32_t>(std::min(k, kMostElements));
  return job;
}

ComponentJob filling_holes(const foveal_cleanup_options& options, int64_t max_area) {
  ComponentJob job;
  job.rules = read_rules(connectivity_or(options, 4), 0, max_area, options.border == 0 ? 1 : 0);
  job.cleaned.fills = true;
  return job;
}

Spec result_of(const Spec& image, const foveal_cleanup_options& options) {
  return {options.multivalue != 0 ? image.type : Type::kBool, image.shape};
}

foveal_status clean(const char* function, Setup setup, foveal_context* context,
                    const foveal_tensor* image, int64_t amount, const foveal_tensor* output,
                    const foveal_cleanup_options* given) {
  return guarded(function, [&] {
    Call call(context);
    Arguments arguments(call);
    const View input = arguments.input("image", image, kRealTypes);
    const Spec spec{input.type, input.shape};
    const auto options = read_options(given);
    ComponentJob job = setup(options, amount);
    const LabelAxes axes(input.shape, job.rules, options.multivalue != 0);
    const Foreground foreground = Foreground::read(options, &arguments, spec, axes);
    const View result = arguments.output("output", output, result_of(spec, options));
    if (input.size() == 0) return;
    if (job.cleaned.fills && foreground.multivalue)
      return fill_with_neighbours(call, input, axes, job.rules, result);
    job.cleaned.image = elements_of(result);
    find_components(call, input, axes, foreground, job, std::nullopt);
  });
}

}  // namespace
}  // namespace foveal

using namespace foveal;

foveal_status foveal_cleanup_options_init(foveal_cleanup_options* options, size_t size) {
  return init_struct(__func__, options, size);
}

foveal_status foveal_cleanup_query(const foveal_tensor* image,
                                   const foveal_cleanup_options* options, foveal_spec* spec) {
  return guarded(__func__, [&] {
    write_spec(result_of(read_spec("image", image, kRealTypes), read_options(options)), spec);
  });
}

foveal_status foveal_remove_small(foveal_context* context, const foveal_tensor* image,
                                  int64_t min_area, const foveal_tensor* output,
                                  const foveal_cleanup_options* options) {
  return clean(__func__, removing_small, context, image, min_area, output, options);
}

foveal_status foveal_keep_largest(foveal_context* context, const foveal_tensor* image, int64_t k,
                                  const foveal_tensor* output,
                                  const foveal_cleanup_options* options) {
  return clean(__func__, keeping_largest, context, image, k, output, options);
}

foveal_status foveal_fill_holes(foveal_context* context, const foveal_tensor* image,
                                int64_t max_area, const foveal_tensor* output,
                                const foveal_cleanup_options* options) {
  return clean(__func__, filling_holes, context, image, max_area, output, options);
}
