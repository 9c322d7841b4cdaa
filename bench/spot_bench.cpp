// spot on a 4K frame: whole, and stopped after each step.
#include "bench/harness.h"
#include "runtime/ops/spot/options.h"

namespace bench {
namespace {

constexpr int kSets = 4;
constexpr int kTableRows = 32768;

using Change = std::function<void(foveal_spot_options&)>;

void add_up_to(const std::string& name, int32_t last_output, const Change& change = {},
               const std::string& workload = "frame") {
  add(name, kSets, [=](Device& device) -> Call {
    foveal::SpotOptions options;
    options.max_components = kTableRows;
    if (change) change(options);
    const Tensor frame = device.workload(workload);
    auto outputs = foveal::defaults<foveal_spot_outputs>();
    // The table is in the order of the steps that make them.
    bool is_wanted = true;
    foveal::for_each_field<foveal_spot_outputs>([&](const auto& field) {
      if constexpr (std::is_same_v<decltype(field.usual), const foveal_tensor*>) {
        if (!is_wanted) return;
        outputs.*field.member =
            device.output(foveal_spot_query, frame.get(), &options, field.output).get();
        is_wanted = field.output != last_output;
      }
    });
    return
        [=, &device] { check(foveal_spot(device.context.get(), frame.get(), &outputs, &options)); };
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
  add_up_to("spot/quantile", FOVEAL_OUTPUT_PATCHES, [](auto& options) { options.q = 0.95; });
  add_up_to("spot/sky", FOVEAL_OUTPUT_PATCHES, {}, "sky:2160x3840");
  add_up_to(
      "spot/stars", FOVEAL_OUTPUT_PATCHES,
      [](auto& options) {
        options.sigma = 1;
        options.background_size[0] = 64;
        options.threshold_mode = FOVEAL_THRESHOLD_NOISE;
      },
      "sky:2160x3840");
  for (const int sigma : {0, 30, 100}) {
    const auto subtract = [=](auto& options) { options.background_sigma = sigma; };
    const std::string name = "background_" + std::to_string(sigma);
    if (sigma > 0) add_up_to("spot/" + name, FOVEAL_OUTPUT_PATCHES, subtract);
    add_up_to("spot/square_" + name, FOVEAL_OUTPUT_PATCHES, subtract, "frame:2048x2048");
  }
}

}  // namespace bench
