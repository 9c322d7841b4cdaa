// gaussian, background and threshold: on 4K for a GPU, and on 2048 x 2048 beside the CPU's peers.
#include <array>

#include "bench/harness.h"

namespace bench {
namespace {

constexpr int kSets = 4;

using Filter = std::function<Call(Device&, const Tensor&)>;

// OPERATION/KIND/SETTING, where the kind is a workload's.
void add_filter(const std::string& name, const std::string& kind, const Filter& filter,
                const std::string& peer = "") {
  for (const auto& [device, size] : {std::pair{"cpu", ":2048x2048"}, {"cuda", ":2160x3840"}}) {
    // A CPU's peer keeps to one image, and so does foveal.
    add_on(name, device, device == std::string("cpu") ? 1 : kSets,
           [=, workload = kind + size](Device& on) { return filter(on, on.workload(workload)); });
  }
  if (!peer.empty()) add_peer(name, "cpu", peer, kind + ":2048x2048");
}

void add_gaussian(const std::string& kind, const std::string& sigma, bool has_peer) {
  const std::array sigmas{std::stod(sigma), std::stod(sigma)};
  const auto blur = [=](Device& device, const Tensor& image) -> Call {
    const Tensor result = device.output(foveal_gaussian_query, image.get(), sigmas.data(), 2);
    return [=, &device] {
      check(foveal_gaussian(device.context.get(), image.get(), sigmas.data(), 2, result.get()));
    };
  };
  add_filter("gaussian/" + kind + "/" + sigma, kind, blur,
             has_peer ? "gaussian_opencv:" + sigma : "");
}

}  // namespace

void add_filter_benchmarks() {
  for (const std::string sigma : {"1.5", "3", "8", "9", "30", "100", "1000"}) {
    add_gaussian("sky", sigma, sigma == "1.5" || sigma == "8" || sigma == "30");
    add_gaussian("bytes", sigma, false);
    add_gaussian("gappy", sigma, false);
  }
  for (const int64_t side : {16, 64, 256}) {
    const std::array size{side, side};
    const auto level = [=](Device& device, const Tensor& image) -> Call {
      const Tensor result = device.output(foveal_background_query, image.get(), size.data(), 2);
      return [=, &device] {
        check(foveal_background(device.context.get(), image.get(), size.data(), 2, result.get()));
      };
    };
    add_filter("background/sky/" + std::to_string(side), "sky", level,
               side == 64 ? "background_sep" : "");
  }
  for (const auto& [name, method] : {std::pair{"auto", FOVEAL_THRESHOLD_AUTO},
                                     {"otsu", FOVEAL_THRESHOLD_OTSU},
                                     {"noise", FOVEAL_THRESHOLD_NOISE}}) {
    foveal::ThresholdOptions options;
    options.method = method;
    const auto cut = [=](Device& device, const Tensor& image) -> Call {
      const Tensor result = device.output(foveal_threshold_query, image.get(), &options);
      return [=, &device] {
        check(foveal_threshold(device.context.get(), image.get(), result.get(), &options));
      };
    };
    add_filter(std::string("threshold/sky/") + name, "sky", cut);
  }
}

}  // namespace bench
