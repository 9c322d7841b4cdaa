// spot on a 4K frame: whole, and stopped after each step.
#include <array>

#include "bench/harness.h"

namespace bench {
namespace {

using Outputs = foveal_spot_outputs;

constexpr int kSets = 4;
constexpr int kTableRows = 32768;

// In the order of the steps that make them.
constexpr std::array<std::pair<int32_t, const foveal_tensor * Outputs::*>, 12> kOutputs{{
    {FOVEAL_OUTPUT_SCORE, &Outputs::score},
    {FOVEAL_OUTPUT_THRESHOLD, &Outputs::threshold},
    {FOVEAL_OUTPUT_LABELS, &Outputs::labels},
    {FOVEAL_OUTPUT_COUNT, &Outputs::count},
    {FOVEAL_OUTPUT_AREA, &Outputs::area},
    {FOVEAL_OUTPUT_BBOX, &Outputs::bbox},
    {FOVEAL_OUTPUT_CENTROID, &Outputs::centroid},
    {FOVEAL_OUTPUT_CHOSEN, &Outputs::chosen},
    {FOVEAL_OUTPUT_CHOSEN_AREA, &Outputs::chosen_area},
    {FOVEAL_OUTPUT_CHOSEN_BBOX, &Outputs::chosen_bbox},
    {FOVEAL_OUTPUT_GAZES, &Outputs::gazes},
    {FOVEAL_OUTPUT_PATCHES, &Outputs::patches},
}};

using Change = std::function<void(foveal_spot_options&)>;

void add_up_to(const std::string& name, int32_t last_output, const Change& change = {}) {
  add(name, kSets, [=](const Device& device) -> Call {
    foveal_spot_options options;
    Outputs outputs;
    check(foveal_spot_options_init(&options, sizeof options));
    check(foveal_spot_outputs_init(&outputs, sizeof outputs));
    options.max_components = kTableRows;
    if (change) change(options);
    std::vector<Tensor> tensors{{device, workload("frame")}};
    for (const auto& [which, field] : kOutputs) {
      foveal_spec spec;
      check(foveal_spot_query(tensors[0].get(), &options, which, &spec));
      outputs.*field = tensors.emplace_back(device, spec).get();
      if (which == last_output) break;
    }
    return [=, &device] {
      check(foveal_spot(device.context(), tensors[0].get(), &outputs, &options));
    };
  });
}

}  // namespace

void add_spot_benchmarks() {
  add_up_to("spot/whole", FOVEAL_OUTPUT_PATCHES);
  add_peer("spot/whole", "cpu", "spot_opencv", "frame");
  add_peer("spot/whole", "cuda", "spot_torch", "frame");
  add_up_to("spot/to_score", FOVEAL_OUTPUT_SCORE);
  add_up_to("spot/to_threshold", FOVEAL_OUTPUT_THRESHOLD);
  add_up_to("spot/to_table", FOVEAL_OUTPUT_CENTROID);
  add_up_to("spot/to_gazes", FOVEAL_OUTPUT_GAZES);
  add_up_to("spot/otsu", FOVEAL_OUTPUT_PATCHES,
            [](auto& options) { options.threshold_mode = FOVEAL_THRESHOLD_OTSU; });
  add_up_to("spot/fixed", FOVEAL_OUTPUT_PATCHES, [](auto& options) {
    options.threshold_mode = FOVEAL_THRESHOLD_FIXED;
    options.threshold = 60;
  });
  add_up_to("spot/background_30", FOVEAL_OUTPUT_PATCHES,
            [](auto& options) { options.background_sigma = 30; });
}

}  // namespace bench
