#include "runtime/core/structs.h"
#include "runtime/ops/label/components.h"

namespace foveal {
namespace {

// The checked shapes of a call.
struct Request {
  foveal_label_options options;
  Rules rules;
  LabelAxes axes;

  Request(const Spec& image, const foveal_label_options* given)
      : options(read_options(given)),
        rules(read_rules(options.connectivity, options.min_area, options.max_area,
                         options.clear_border)),
        axes(image.shape, rules, options.multivalue != 0) {
    rules.compact = options.compact != 0;
    Foreground::read(options, nullptr, image, axes);
    if (options.intensity == nullptr) return;
    require_shape("intensity", read_spec("intensity", options.intensity, kRealTypes).shape,
                  image.shape);
  }

  Spec spec(int32_t output) const {
    if (output < FOVEAL_OUTPUT_INTENSITY_MIN || output > FOVEAL_OUTPUT_INTENSITY_MEAN) {
      return axes.output(output, options.max_components);
    }
    require(options.intensity != nullptr,
            "an intensity column is asked for, but intensity is null");
    const Type type = read_spec("intensity", options.intensity, kRealTypes).type;
    return {output == FOVEAL_OUTPUT_INTENSITY_MEAN ? Type::kFloat64 : type,
            axes.batch + Dims{options.max_components}};
  }
};

}  // namespace
}  // namespace foveal

using namespace foveal;

foveal_status foveal_label_options_init(foveal_label_options* options, size_t size) {
  return init_struct(__func__, options, size);
}

foveal_status foveal_label_outputs_init(foveal_label_outputs* outputs, size_t size) {
  return init_struct(__func__, outputs, size);
}

foveal_status foveal_label_query(const foveal_tensor* image, const foveal_label_options* options,
                                 int32_t output, foveal_spec* spec) {
  return guarded("foveal_label", [&] {
    write_spec(Request(read_spec("image", image, kRealTypes), options).spec(output), spec);
  });
}

foveal_status foveal_label(foveal_context* context, const foveal_tensor* image,
                           const foveal_label_outputs* given_outputs,
                           const foveal_label_options* options) {
  return guarded(__func__, [&] {
    Call call(context);
    Arguments arguments(call);
    const View input = arguments.input("image", image, kRealTypes);
    const Request request({input.type, input.shape}, options);
    const Foreground foreground =
        Foreground::read(request.options, &arguments, {input.type, input.shape}, request.axes);
    std::optional<View> intensity;
    if (request.options.intensity != nullptr) {
      intensity = arguments.input("intensity", request.options.intensity, kRealTypes);
    }
    Outputs outputs;
    for_each_output(given_outputs,
                    [&](const char* name, const foveal_tensor* tensor, int32_t which) {
                      outputs.at(which) = arguments.output(name, tensor, request.spec(which));
                    });
    if (input.size() == 0) return call.zero_all(outputs);

    const auto integers = [&](int32_t which) { return data_or_null<int32_t>(outputs[which]); };
    ComponentJob job;
    job.rules = request.rules;
    job.labels = integers(FOVEAL_OUTPUT_LABELS);
    job.table = {
        request.options.max_components, integers(FOVEAL_OUTPUT_AREA), integers(FOVEAL_OUTPUT_BBOX),
        data_or_null<double>(outputs[FOVEAL_OUTPUT_CENTROID]), integers(FOVEAL_OUTPUT_FIRST)};
    Held intensity_rows;
    if (intensity &&
        (outputs[FOVEAL_OUTPUT_INTENSITY_MIN] || outputs[FOVEAL_OUTPUT_INTENSITY_MAX] ||
         outputs[FOVEAL_OUTPUT_INTENSITY_MEAN])) {
      intensity_rows = request.axes.rows_of(call, *intensity, intensity->type);
      job.intensity = intensity_of(intensity_rows.view);
      job.intensity.lowest = elements_of(outputs[FOVEAL_OUTPUT_INTENSITY_MIN]);
      job.intensity.highest = elements_of(outputs[FOVEAL_OUTPUT_INTENSITY_MAX]);
      job.intensity.mean = data_or_null<double>(outputs[FOVEAL_OUTPUT_INTENSITY_MEAN]);
    }
    find_components(call, input, request.axes, foreground, job, outputs[FOVEAL_OUTPUT_COUNT]);
  });
}
