// label on the standard masks, with and without area, box and centroid.
#include <algorithm>
#include <array>

#include "bench/harness.h"

namespace bench {
namespace {

constexpr std::array kMasks{"d10g1",  "d50g1",   "d60g1",  "d90g1",  "d10g4",  "d50g4",
                            "d60g4",  "d90g4",   "d10g16", "d50g16", "d60g16", "d90g16",
                            "spiral", "checker", "ones",   "coins",  "text",   "hubble"};

struct Size {
  const char* name;
  int sets;
};
constexpr std::array<Size, 3> kSizes{{{"2048x2048", 8}, {"8192x8192", 1}, {"64x512x512", 2}}};

Call prepare(const Device& device, const std::string& mask, int connectivity, bool stats) {
  foveal_label_options options;
  foveal_label_outputs outputs;
  check(foveal_label_options_init(&options, sizeof options));
  check(foveal_label_outputs_init(&outputs, sizeof outputs));
  options.connectivity = connectivity;
  std::vector<Tensor> tensors{{device, workload(mask)}};
  const foveal_tensor* image = tensors[0].get();
  const auto output = [&](int32_t which) {
    foveal_spec spec;
    check(foveal_label_query(image, &options, which, &spec));
    return tensors.emplace_back(device, spec).get();
  };
  outputs.count = output(FOVEAL_OUTPUT_COUNT);
  if (stats) {
    // The table fits the largest count.
    check(foveal_label(device.context(), image, &outputs, &options));
    const support::Raster counts = tensors.back().download();
    options.max_components =
        *std::max_element(counts.as<int32_t>(), counts.as<int32_t>() + counts.size());
    outputs.area = output(FOVEAL_OUTPUT_AREA);
    outputs.bbox = output(FOVEAL_OUTPUT_BBOX);
    outputs.centroid = output(FOVEAL_OUTPUT_CENTROID);
  }
  outputs.labels = output(FOVEAL_OUTPUT_LABELS);
  return
      [=, &device] { check(foveal_label(device.context(), tensors[0].get(), &outputs, &options)); };
}

void add_mask(const Size& size, const std::string& mask) {
  const std::string source = "mask:" + mask + ":" + size.name;
  for (const int connectivity : {8, 4}) {
    for (const bool stats : {false, true}) {
      const std::string name = std::string("label/") + size.name + "/" +
                               std::to_string(connectivity) + (stats ? "/stats/" : "/labels/") +
                               mask;
      add(name, size.sets,
          [=](const Device& device) { return prepare(device, source, connectivity, stats); });
    }
  }
}

}  // namespace

void add_label_benchmarks() {
  for (const Size& size : kSizes) {
    for (const char* mask : kMasks) add_mask(size, mask);
  }
}

}  // namespace bench
