// distance, watershed, measure and spot's split: on 4K for a GPU, and on 2048 x 2048 beside the
// CPU's peers.
#include "bench/harness.h"
#include "runtime/ops/spot/options.h"

namespace bench {
namespace {

constexpr int kSets = 2;

// Gives a kind of bench/peers/objects.py, in the benchmark's size.
using Load = std::function<Tensor(const std::string& kind)>;
using Step = std::function<Call(Device&, const Load&)>;

// The field of nuclei also comes with ten times the pixels.
void add_step(const std::string& name, const Step& step, const std::string& peer = "",
              const std::string& peer_kind = "") {
  const auto add_sized = [&](const std::string& full, const char* device,
                             const std::string& suffix) {
    add_on(full, device, device == std::string("cpu") ? 1 : kSets, [=](Device& on) {
      return step(on,
                  [&](const std::string& kind) { return on.workload("objects:" + kind + suffix); });
    });
  };
  add_sized(name, "cpu", ":2048x2048");
  add_sized(name, "cuda", ":2160x3840");
  if (peer.empty()) return;
  add_peer(name, "cpu", peer, "objects:" + peer_kind + ":2048x2048");
  add_sized(name + "_x10", "cpu", "_x10:20480x2048");
  add_sized(name + "_x10", "cuda", "_x10:21600x3840");
}

Call distance_of(Device& device, const Tensor& mask, const std::vector<double>& spacing = {}) {
  foveal::DistanceOptions options;
  options.ndim = static_cast<int32_t>(mask.shape().size());
  std::copy(spacing.begin(), spacing.end(), options.spacing);
  const Tensor result = device.output(foveal_distance_query, mask.get(), &options);
  return [=, &device] {
    check(foveal_distance(device.context.get(), mask.get(), result.get(), &options));
  };
}

void add_distances() {
  const auto of = [](const std::string& kind) -> Step {
    return [=](Device& device, const Load& load) { return distance_of(device, load(kind)); };
  };
  add_step("distance/nuclei", of("mask"), "distance_edt", "mask");
  for (const std::string kind : {"one_zero", "spiral", "plateau", "coin_flips"})
    add_step("distance/hard/" + kind, of(kind));
  const std::string volume = "objects:mask:256x256x256";
  add("distance/volume", kSets,
      [=](Device& device) { return distance_of(device, device.workload(volume)); });
  add_peer("distance/volume", "cpu", "distance_edt", volume);
  add("distance/spaced_volume", kSets, [=](Device& device) {
    return distance_of(device, device.workload(volume), {0.29, 0.26, 0.26});
  });
  add_step("distance/expand", [](Device& device, const Load& load) -> Call {
    const Tensor labels = load("labels");
    const Tensor result = device.output(foveal_expand_query, labels.get(), nullptr);
    return [=, &device] {
      check(foveal_expand(device.context.get(), labels.get(), 5, result.get(), nullptr));
    };
  });
}

Step watershed_of(const std::string& kind, double depth, const std::string& mask = "",
                  const std::string& markers = "") {
  return [=](Device& device, const Load& load) -> Call {
    const Tensor image = load(kind);
    foveal::WatershedOptions options;
    options.depth = depth;
    if (!mask.empty()) options.mask = load(mask).get();
    if (!markers.empty()) options.markers = load(markers).get();
    auto outputs = foveal::defaults<foveal_regions_outputs>();
    outputs.labels =
        device.output(foveal_watershed_query, image.get(), &options, FOVEAL_OUTPUT_LABELS).get();
    if (markers.empty())
      outputs.count =
          device.output(foveal_watershed_query, image.get(), &options, FOVEAL_OUTPUT_COUNT).get();
    return [=, &device] {
      check(foveal_watershed(device.context.get(), image.get(), &outputs, &options));
    };
  };
}

// Points each field of a struct of outputs at what query(its constant, a spec) describes.
template <typename Outputs, typename Query>
Outputs all_of(Device& device, Query query) {
  auto outputs = foveal::defaults<Outputs>();
  foveal::for_each_field<Outputs>([&](const auto& field) {
    if constexpr (std::is_same_v<decltype(field.usual), const foveal_tensor*>) {
      if (field.output != FOVEAL_OUTPUT_LARGEST)
        outputs.*field.member = device.output(query, field.output).get();
    }
  });
  return outputs;
}

Step measure_of(const std::string& kind, bool only_axes = false) {
  return [=](Device& device, const Load& load) -> Call {
    const Tensor labels = load(kind);
    foveal::MeasureOptions options;
    options.max_label =
        foveal::measure(device.context, labels, options, {FOVEAL_OUTPUT_AREA}).area.shape()[0];
    options.intensity = load("nuclei").get();
    auto outputs = all_of<foveal_measure_outputs>(device, [&](int32_t which, foveal_spec* spec) {
      return foveal_measure_query(labels.get(), &options, which, spec);
    });
    if (only_axes) {
      const foveal_tensor* major = outputs.axis_major_length;
      outputs = foveal::defaults<foveal_measure_outputs>();
      outputs.axis_major_length = major;
    }
    return [=, &device] {
      check(foveal_measure(device.context.get(), labels.get(), &outputs, &options));
    };
  };
}

Step split_of(const std::string& kind, int32_t split) {
  return [=](Device& device, const Load& load) -> Call {
    const Tensor image = load(kind);
    foveal::SpotOptions options;
    options.split = split;
    options.max_components = static_cast<int64_t>(image.size()) / 256;
    const auto query = [&](int32_t offset) {
      return [&, offset](int32_t which, foveal_spec* spec) {
        return foveal_spot_query(image.get(), &options, offset + which, spec);
      };
    };
    const auto columns = all_of<foveal_measure_outputs>(device, query(FOVEAL_OUTPUT_PROPERTIES));
    auto outputs = all_of<foveal_spot_outputs>(device, query(0));
    return [=, &device]() mutable {
      outputs.properties = &columns;
      check(foveal_spot(device.context.get(), image.get(), &outputs, &options));
    };
  };
}

}  // namespace

void add_objects_benchmarks() {
  add_distances();
  add_step("watershed/nuclei", watershed_of("relief", 0.75, "mask"), "skimage_objects:watershed",
           "relief");
  add_step("watershed/hard/cone", watershed_of("cone", 0.75));
  add_step("watershed/hard/spiral", watershed_of("plateau", 0, "spiral"));
  add_step("watershed/hard/spiral_ramp", watershed_of("spiral_ramp", 0, "spiral"));
  add_step("watershed/hard/plateau", watershed_of("plateau", 0));
  add_step("watershed/hard/white", watershed_of("white", 0));
  add_step("watershed/hard/white_deep", watershed_of("white", 3));
  add_step("watershed/hard/white_marked", watershed_of("white", 0, "", "two_markers"));
  add_step("measure/nuclei", measure_of("labels"), "skimage_objects:measure", "labels");
  for (const std::string kind :
       {"ones", "spiral", "coin_flips", "few_labels", "many_labels", "each_pixel"})
    add_step("measure/hard/" + kind, measure_of(kind));
  for (const std::string kind : {"labels", "ones", "few_labels"})
    add_step("measure/axes/" + kind, measure_of(kind, true));
  add_step("split/nuclei", split_of("nuclei", FOVEAL_SPLIT_SHAPE), "skimage_objects:spot",
           "nuclei");
  add_step("split/peaks", split_of("nuclei", FOVEAL_SPLIT_PEAKS));
  for (const std::string kind : {"one_zero", "spiral", "white"})
    add_step("split/hard/" + kind, split_of(kind, FOVEAL_SPLIT_SHAPE));
}

}  // namespace bench
