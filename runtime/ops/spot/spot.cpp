// spot: score, threshold, split, label, measure, choose and sample, queued as one sequence.
#include <algorithm>

#include "kernels/aim.h"
#include "runtime/core/structs.h"
#include "runtime/halide/buffer.h"
#include "runtime/ops/common/batch.h"
#include "runtime/ops/common/images.h"
#include "runtime/ops/foveate/foveate.h"
#include "runtime/ops/label/components.h"
#include "runtime/ops/measure/measure.h"
#include "runtime/ops/pyramid/pictures.h"
#include "runtime/ops/pyramid/pyramid.h"
#include "runtime/ops/repack/repack.h"
#include "runtime/ops/spot/options.h"
#include "runtime/ops/spot/patches.h"
#include "runtime/ops/spot/score.h"
#include "runtime/ops/spot/splitting.h"
#include "runtime/ops/spot/thresholding.h"
#include "runtime/ops/threshold/threshold.h"

namespace foveal {
namespace {

static_assert(kLargestTopK <= kMostChosen);

// The checked shapes of a call.
struct Request {
  foveal_spot_options options;
  Type real;  // Of the score and the threshold.
  ImageAxes axes;
  Dims size;  // Of one image or volume, without channels.
  Rules rules;
  Scoring scoring;
  Thresholding thresholding;
  Splitting splitting;
  Measuring measuring;

  Spec spec(int32_t output, const Dims& batch) const {
    if (output >= FOVEAL_OUTPUT_PROPERTIES)
      return measuring.spec(output - FOVEAL_OUTPUT_PROPERTIES, batch);
    const Dims chosen = batch + Dims{options.top_k};
    const Dims seen = batch + Dims{rules.volume ? 0 : options.top_k};
    const Dims patch{options.patch_size, options.patch_size};
    switch (output) {
      case FOVEAL_OUTPUT_SCORE:
        return {real, batch + size};
      case FOVEAL_OUTPUT_THRESHOLD:
        return {real, batch};
      case FOVEAL_OUTPUT_CHOSEN:
      case FOVEAL_OUTPUT_CHOSEN_AREA:
        return {Type::kInt32, chosen};
      case FOVEAL_OUTPUT_CHOSEN_BBOX:
        return {Type::kInt32, chosen + Dims{int64_t{2} * size.size()}};
      case FOVEAL_OUTPUT_GAZES:
        return {Type::kFloat32, seen + Dims{5}};
      case FOVEAL_OUTPUT_PATCHES:
        return {Type::kFloat32, seen + (rules.volume ? patch : axes.one_image(patch[0], patch[1]))};
      default:
        require(output != FOVEAL_OUTPUT_FIRST, "spot has no output FOVEAL_OUTPUT_FIRST");
        return LabelAxes(batch, size).output(output, options.max_components);
    }
  }
};

// A query has no `arguments`.
Request read_request(const Spec& images, const foveal_spot_options* given, Arguments* arguments) {
  const auto options = read_options(given);
  const Rules rules =
      read_rules(options.connectivity, options.min_area, options.max_area, options.clear_border);
  require(!rules.volume || options.layout != FOVEAL_CHANNELS_LAST, "connectivity is ",
          options.connectivity, ", but a volume has no channels to be last");
  const ImageAxes axes = rules.volume ? ImageAxes::of_volumes("images", images.shape)
                                      : ImageAxes("images", images.shape, options.layout);
  Dims size{axes.height(), axes.width()};
  if (rules.volume) {
    size = Dims{axes.channels()} + size;
  } else {
    require_indexable("the patches", "patch",
                      axes.one_image(options.patch_size, options.patch_size));
  }
  LabelAxes(size, rules, false);  // Checks labelling's limits.
  return {options,
          real_type(images.type),
          axes,
          size,
          rules,
          {options, axes, size, arguments},
          {options, axes.batch(), arguments},
          {options, size},
          {size, options.max_components, read_spacing(options.spacing, size.size()),
           real_type(images.type)}};
}

// Each has a batch axis.
Outputs read_all_outputs(Arguments& arguments, const Request& request,
                         const foveal_spot_outputs* given) {
  Outputs outputs;
  for_each_output(given, [&](const char* name, const foveal_tensor* tensor, int32_t which) {
    const View view = arguments.output(name, tensor, request.spec(which, request.axes.batch()));
    if (view.size() == 0) return;
    outputs.at(which) = View::dense(view.data, request.spec(which, {request.axes.count()}));
  });
  return outputs;
}

// The steps for one group of images (n, c, y, x) or volumes (n, z, y, x). Each runs only if an
// output needs it.
class Steps {
 public:
  Steps(Call& call, const Request& request, const View& images, const Outputs& outputs,
        const Columns& properties)
      : call_(call),
        request_(request),
        images_(images),
        outputs_(outputs),
        properties_(properties) {}

  // `first` is the group's place in the batch.
  void run(int64_t first) {
    const bool aims = wants({FOVEAL_OUTPUT_GAZES, FOVEAL_OUTPUT_PATCHES});
    const bool chooses =
        aims || wants({FOVEAL_OUTPUT_CHOSEN, FOVEAL_OUTPUT_CHOSEN_AREA, FOVEAL_OUTPUT_CHOSEN_BBOX});
    const bool measures = std::any_of(properties_.begin(), properties_.end(),
                                      [](const auto& column) { return column.has_value(); });
    const bool labels = chooses || measures ||
                        wants({FOVEAL_OUTPUT_LABELS, FOVEAL_OUTPUT_COUNT, FOVEAL_OUTPUT_AREA,
                               FOVEAL_OUTPUT_BBOX, FOVEAL_OUTPUT_CENTROID});
    const bool cuts = labels || wants({FOVEAL_OUTPUT_THRESHOLD});
    const Thresholding& thresholding = request_.thresholding;

    Held score;
    if (labels || wants({FOVEAL_OUTPUT_SCORE}) || (cuts && !thresholding.is_fixed())) {
      score = find_score();
    }
    if (!cuts) return;
    const Held threshold = hold(FOVEAL_OUTPUT_THRESHOLD);
    const Held noise = labels && request_.splitting.needs_noise()
                           ? make_tensor(call_, {request_.real, threshold.view.shape})
                           : Held();
    const auto quartiles = noise.memory ? std::optional(noise.view) : std::nullopt;
    if (thresholding.is_fixed()) {
      thresholding.write_fixed(call_, first, threshold.view);
      if (quartiles)
        find_quartiles(call_, as_volumes(score.view), request_.scoring.noise_step(), *quartiles);
    } else {
      find_threshold(score.view, threshold.view, quartiles);
    }
    if (!labels) return;

    ComponentJob job = component_job(chooses);
    const Held painted = measures ? hold(FOVEAL_OUTPUT_LABELS) : Held();
    if (measures) job.labels = painted.view.as<int32_t>();
    Held bbox;
    Held centroid;
    if (aims) {
      bbox = hold(FOVEAL_OUTPUT_CHOSEN_BBOX);
      centroid = make_tensor(call_, {Type::kFloat64, {images_.shape[0], job.chosen.rows, 2}});
      job.chosen.bbox = bbox.view.as<int32_t>();
      job.chosen.centroid = centroid.view.as<double>();
    }
    if (request_.splitting.is_wanted()) {
      request_.splitting.run(call_, score.view, threshold.view, quartiles, job,
                             outputs_[FOVEAL_OUTPUT_COUNT]);
    } else {
      find_components(call_, score.view, {{images_.shape[0]}, request_.size},
                      {std::nullopt, threshold.view}, job, outputs_[FOVEAL_OUTPUT_COUNT]);
    }
    if (measures) measure(painted.view);
    if (!aims) return;

    const Held gazes = hold(FOVEAL_OUTPUT_GAZES);
    const auto rows = [&](const Held& held) {
      return held.view.reshaped({images_.shape[0] * job.chosen.rows, held.view.shape[2]});
    };
    call_.run(kernels::kAim, Choice(Type::kFloat32).trait(tags::aim::kDense),
              Buffer(call_, rows(bbox)), Buffer(call_, rows(centroid)), request_.options.extent,
              Buffer(call_, rows(gazes)));
    if (const auto& patches = outputs_[FOVEAL_OUTPUT_PATCHES]) look(gazes.view, *patches);
  }

 private:
  bool wants(std::initializer_list<int32_t> any) const {
    return std::any_of(any.begin(), any.end(), [&](int32_t which) { return outputs_[which]; });
  }

  Held hold(int32_t which) const {
    return output_or_scratch(call_, outputs_[which], request_.spec(which, {images_.shape[0]}));
  }

  // A copy lasts until one of another type is asked for.
  const View& images_as(Type type) {
    if (type == images_.type) return images_;
    if (!copy_.memory || copy_.view.type != type) {
      copy_ = {};
      copy_ = dense_copy(call_, images_, type);
    }
    return copy_.view;
  }

  // Dense, in the score's shape, and of any of the types that scoring reads.
  Held find_score() {
    const View& images = images_as(request_.scoring.type_to_read(images_));
    const bool must_be_real = wants({FOVEAL_OUTPUT_SCORE}) || request_.splitting.is_wanted() ||
                              needs_intensity(properties_);
    if (!must_be_real && request_.scoring.is_identity_on(images)) {
      return {images.reshaped(Dims{images.shape[0]} + request_.size), {}};
    }
    Held score = hold(FOVEAL_OUTPUT_SCORE);
    intensity_ = request_.scoring.run(call_, images, score.view, needs_intensity(properties_));
    return score;
  }

  static View as_volumes(const View& view) { return view.rank() == 4 ? view : view.with_axis(1); }

  void find_threshold(const View& score, const View& threshold,
                      const std::optional<View>& quartiles) const {
    const Scoring& scoring = request_.scoring;
    const Type values = scoring.keeps_values_of(images_) ? images_.type : request_.real;
    // The image gives the same threshold as a score that equals it, and sooner.
    const bool reads_image =
        scoring.is_identity_on(images_) && scoring.type_to_read(images_) == images_.type;
    const View& source = reads_image ? images_ : score;
    request_.thresholding.find(call_, as_volumes(source), values, scoring.noise_step(), threshold,
                               quartiles);
  }

  void measure(const View& labels) {
    const int64_t width = labels.shape[labels.rank() - 1];
    const Dims rows{labels.shape[0], request_.size.product() / width, width};
    const auto intensity =
        needs_intensity(properties_) ? std::optional(intensity_.view.reshaped(rows)) : std::nullopt;
    request_.measuring.run(call_, labels.reshaped(rows), intensity, properties_);
    intensity_ = {};
  }

  ComponentJob component_job(bool chooses) const {
    const auto integers = [&](int32_t which) { return data_or_null<int32_t>(outputs_[which]); };
    ComponentJob job;
    job.rules = request_.rules;
    job.labels = integers(FOVEAL_OUTPUT_LABELS);
    job.table = {request_.options.max_components, integers(FOVEAL_OUTPUT_AREA),
                 integers(FOVEAL_OUTPUT_BBOX),
                 data_or_null<double>(outputs_[FOVEAL_OUTPUT_CENTROID])};
    job.chosen = {chooses ? request_.options.top_k : 0, integers(FOVEAL_OUTPUT_CHOSEN_AREA),
                  integers(FOVEAL_OUTPUT_CHOSEN_BBOX)};
    job.chosen_labels = integers(FOVEAL_OUTPUT_CHOSEN);
    return job;
  }

  void look(const View& gazes, const View& patches) {
    // The levels follow the images' layout, in one allocation.
    const ImageAxes& axes = request_.axes;
    const auto shape = [&](int level) {
      const Dims all = axes.level_shape(level);
      return Dims{images_.shape[0]} + all.part(axes.batch().size(), all.size());
    };
    int64_t elements = 0;
    for (int level = 1; level < kSpotLevels; ++level) elements += shape(level).product();
    const Scratch<float> memory = make_scratch<float>(call_, elements);

    Levels pyramid{{images_as(picture_type(images_.type))}, kSpotLevels};
    pyramid.zeroes_missing = is_float(images_.type);
    float* next = memory.get();
    for (int level = 1; level < kSpotLevels; ++level) {
      pyramid.views[level] = axes.channels_first(View::dense(next, {Type::kFloat32, shape(level)}));
      next += shape(level).product();
      reduce_level(call_, pyramid.views[level - 1], pyramid.views[level],
                   level == 1 && pyramid.zeroes_missing);
    }
    sample_used_gazes(call_, pyramid, gazes, axes.channels_first(patches));
  }

  Call& call_;
  const Request& request_;
  const View& images_;
  const Outputs& outputs_;
  const Columns& properties_;
  Held copy_, intensity_;
};

template <typename Views>
Views group_of(Views views, int64_t first, int64_t count) {
  for (std::optional<View>& view : views) {
    if (view) view = view->slice(0, first, count);
  }
  return views;
}

void spot_nothing(Call& call, const Thresholding& thresholding, const Outputs& outputs,
                  const Columns& properties) {
  call.zero_all(outputs);
  call.zero_all(properties);
  if (const auto& threshold = outputs[FOVEAL_OUTPUT_THRESHOLD]) {
    thresholding.write_for_no_pixels(call, *threshold);
  }
}

}  // namespace
}  // namespace foveal

using namespace foveal;

foveal_status foveal_spot_options_init(foveal_spot_options* options, size_t size) {
  return init_struct(__func__, options, size);
}

foveal_status foveal_spot_outputs_init(foveal_spot_outputs* outputs, size_t size) {
  return init_struct(__func__, outputs, size);
}

foveal_status foveal_spot_query(const foveal_tensor* images, const foveal_spot_options* options,
                                int32_t output, foveal_spec* spec) {
  return guarded("foveal_spot", [&] {
    const Request request = read_request(read_spec("images", images, kRealTypes), options, nullptr);
    write_spec(request.spec(output, request.axes.batch()), spec);
  });
}

foveal_status foveal_spot(foveal_context* context, const foveal_tensor* images,
                          const foveal_spot_outputs* given_outputs,
                          const foveal_spot_options* options) {
  return guarded(__func__, [&] {
    Call call(context);
    Arguments arguments(call);
    const View input = arguments.input("images", images, kRealTypes);
    const Request request = read_request({input.type, input.shape}, options, &arguments);
    const Outputs outputs = read_all_outputs(arguments, request, given_outputs);
    const foveal_measure_outputs* wanted = read_struct("outputs", given_outputs).properties;
    const Columns properties = wanted != nullptr
                                   ? request.measuring.read(arguments, wanted, request.axes.batch())
                                   : Columns();
    if (input.size() == 0) {
      spot_nothing(call, request.thresholding, outputs, properties);
      return;
    }

    const Held prepared = request.axes.prepare(call, input);
    // Groups of at most 2^27 pixels, or a third of that to split, hold scratch to about 2 GB.
    const bool copies = request.scoring.type_to_read(prepared.view) != input.type ||
                        picture_type(input.type) != input.type;
    const int64_t per_pixel = (request.splitting.is_wanted() ? 48 : 16) *
                              ((request.rules.volume ? request.axes.channels() : 1) +
                               (copies ? request.axes.channels() : 0));
    // A CPU is kept busy by 2^22 pixels, or by 512 images, whose histograms take room too.
    const int64_t pixels = request.axes.height() * request.axes.width();
    const int64_t charged = call.on_gpu() ? pixels : 32 * std::max<int64_t>(pixels, 1 << 13);
    const int64_t cost = std::max(
        {span_per_entry(prepared.view), per_pixel * charged, int64_t{64} * request.options.top_k});
    for_each_group(request.axes.count(), cost, [&](int64_t first, int64_t count) {
      Steps(call, request, prepared.view.slice(0, first, count), group_of(outputs, first, count),
            group_of(properties, first, count))
          .run(first);
    });
  });
}
