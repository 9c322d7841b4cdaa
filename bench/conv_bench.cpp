// conv through a plan, with bias, in both layouts, beside its peers.
#include <algorithm>
#include <array>
#include <memory>

#include "bench/harness.h"

namespace bench {
namespace {

// The padding is dilation * (kernel / 2), but none for an even kernel.
struct Layer {
  std::string name;
  int64_t batch, inputs, outputs;
  std::vector<int64_t> size;
  int kernel, stride = 1, dilation = 1, groups = 1;

  std::vector<int64_t> weight() const {
    std::vector<int64_t> shape{outputs, inputs / groups};
    shape.resize(2 + size.size(), kernel);
    return shape;
  }

  std::vector<int64_t> input(bool channels_last) const {
    std::vector<int64_t> shape = size;
    shape.insert(channels_last ? shape.end() : shape.begin(), inputs);
    shape.insert(shape.begin(), batch);
    return shape;
  }

  // As many sets of tensors as pass the cache. The weights are shared.
  int sets() const {
    int64_t elements = batch * (inputs + outputs / (size.size() > 1 ? stride * stride : stride));
    for (const int64_t side : size) elements *= side;
    return static_cast<int>(std::clamp<int64_t>(50'000'000 / elements, 4, 20));
  }
};

using Plan = std::shared_ptr<foveal::ConvPlan>;

Plan make_plan(Device& device, const Layer& layer, bool channels_last,
               const std::string& values = "normal", int32_t precision = FOVEAL_PRECISION_FULL) {
  foveal::ConvOptions options;
  options.precision = precision;
  options.layout = channels_last ? FOVEAL_CHANNELS_LAST : FOVEAL_CHANNELS_FIRST;
  options.groups = layer.groups;
  for (size_t axis = 0; axis < layer.size.size(); ++axis) {
    options.stride[axis] = layer.stride;
    options.dilation[axis] = layer.dilation;
    options.padding_before[axis] = options.padding_after[axis] =
        layer.dilation * (layer.kernel / 2) * (layer.kernel % 2);
  }
  const Tensor weight = device.workload(values + ":" + joined(layer.weight()));
  const Tensor bias = device.workload(values + ":" + joined({layer.outputs}));
  return std::make_shared<foveal::ConvPlan>(device.context, weight, bias, options);
}

Call run_of(Device& device, const Plan& plan, const std::string& workload) {
  const Tensor x = device.workload(workload);
  const Tensor y = device.output(foveal_conv_plan_query, plan->get(), x.get());
  return [=, &device] {
    check(foveal_conv_plan_run(device.context.get(), plan->get(), x.get(), y.get()));
  };
}

// NAME/first and NAME/last, and the peers under NAME/best.
void add_layouts(const std::string& name, const std::string& device_name, const Layer& layer,
                 const std::vector<std::string>& libraries, const std::string& values = "normal",
                 int32_t precision = FOVEAL_PRECISION_FULL) {
  const int sets = device_name == "cpu" ? 1 : layer.sets();
  for (const bool last : {false, true}) {
    const auto shared = std::make_shared<std::weak_ptr<foveal::ConvPlan>>();
    add_on(name + (last ? "/last" : "/first"), device_name, sets, [=](Device& device) -> Call {
      Plan plan = shared->lock();
      if (!plan) *shared = plan = make_plan(device, layer, last, values, precision);
      return run_of(device, plan, values + ":" + joined(layer.input(last)));
    });
  }
  const std::string numbers =
      joined({layer.outputs, layer.kernel, layer.stride, layer.dilation, layer.groups, sets});
  for (const std::string& library : libraries) {
    add_peer(name + "/best", device_name,
             support::joined(std::array<std::string, 3>{"conv", library, numbers}, ":"),
             "normal:" + joined(layer.input(false)));
  }
}

// conv/GROUP/LAYER, and on a GPU also conv_tf32 and conv_float16. The CPU's have a batch of 1.
void add_layer(const std::string& group, const Layer& layer) {
  const std::string name = "/" + group + "/" + layer.name;
  const bool is_filter = layer.inputs == 1 && layer.outputs == 1 && layer.size.size() == 2;
  add_layouts(
      "conv" + name, "cuda", layer,
      is_filter ? std::vector<std::string>{"npp", "cudnn"} : std::vector<std::string>{"cudnn"});
  if (group == "single" || group == "batched" || group == "networks")
    add_layouts("conv_tf32" + name, "cuda", layer, {"cudnn_tf32"}, "normal", FOVEAL_PRECISION_TF32);
  if (group != "odd" && group != "signal")
    add_layouts("conv_float16" + name, "cuda", layer, {"cudnn_float16"}, "float16");
  if (group != "light" && group != "single" && group != "odd") return;
  Layer alone = layer;
  alone.batch = 1;
  // On a filter oneDNN is five times slower than OpenCV at 5x5, and takes minutes at 15x15.
  add_layouts("conv" + name, "cpu", alone, {is_filter ? "opencv" : "onednn"});
}

// conv/float64/LAYER, for one channel, beside SciPy.
void add_float64_filter(const Layer& layer) {
  const std::string name = "conv/float64/" + layer.name;
  const std::string workload = "float64:" + joined(layer.input(false));
  for (const std::string device_name : {"cpu", "cuda"}) {
    add_on(name, device_name, device_name == "cpu" ? 1 : layer.sets(), [=](Device& device) {
      return run_of(device, make_plan(device, layer, false, "float64"), workload);
    });
  }
  add_peer(name, "cpu", "conv:scipy:" + joined({1, layer.kernel, 1, 1, 1, 1}), workload);
}

}  // namespace

void add_conv_benchmarks() {
  const std::vector<Layer> resnet{{"7x7s2_224_3to64", 1, 3, 64, {224, 224}, 7, 2},
                                  {"3x3_56_64to64", 1, 64, 64, {56, 56}, 3},
                                  {"3x3_28_128to128", 1, 128, 128, {28, 28}, 3},
                                  {"3x3_14_256to256", 1, 256, 256, {14, 14}, 3},
                                  {"3x3_7_512to512", 1, 512, 512, {7, 7}, 3},
                                  {"1x1_56_64to256", 1, 64, 256, {56, 56}, 1},
                                  {"1x1_14_1024to256", 1, 1024, 256, {14, 14}, 1}};
  const std::vector<Layer> light{{"depthwise3x3_112_32", 32, 32, 32, {112, 112}, 3, 1, 1, 32},
                                 {"depthwise3x3_56_144", 32, 144, 144, {56, 56}, 3, 1, 1, 144},
                                 {"depthwise7x7_56_96", 32, 96, 96, {56, 56}, 7, 1, 1, 96},
                                 {"32groups3x3_56_128to128", 32, 128, 128, {56, 56}, 3, 1, 1, 32},
                                 {"5x5_4K_1to1", 1, 1, 1, {2160, 3840}, 5},
                                 {"15x15_4K_1to1", 1, 1, 1, {2160, 3840}, 15},
                                 {"3x3_1080p_3to16", 1, 3, 16, {1080, 1920}, 3},
                                 {"3x3_1080p_16to1", 1, 16, 1, {1080, 1920}, 3},
                                 {"3x3x3_64_16to16", 1, 16, 16, {64, 64, 64}, 3}};
  // No table is tuned for those that follow.
  const std::vector<Layer> networks{
      {"unet_3x3_256_64to64", 4, 64, 64, {256, 256}, 3},
      {"unet_3x3_32_1024to512", 4, 1024, 512, {32, 32}, 3},
      {"unet_3x3x3_32_64to64", 2, 64, 64, {32, 32, 32}, 3},
      {"convnext_1x1_14_384to1536", 32, 384, 1536, {14, 14}, 1},
      {"convnext_2x2s2_56_96to192", 32, 96, 192, {56, 56}, 2, 2},
      {"yolo_3x3s2_160_64to128", 8, 64, 128, {160, 160}, 3, 2},
      {"yolo_3x3_40_192to192", 8, 192, 192, {40, 40}, 3},
      {"yolo_1x1_40_768to256", 8, 768, 256, {40, 40}, 1},
      {"deeplab_3x3d12_33_2048to256", 4, 2048, 256, {33, 33}, 3, 1, 12},
      {"resnext_32groups3x3_14_512to512", 32, 512, 512, {14, 14}, 3, 1, 1, 32}};
  const std::vector<Layer> odd{{"3x3_57x61_37to53", 3, 37, 53, {57, 61}, 3},
                               {"1x1_29x31_203to77", 5, 203, 77, {29, 31}, 1},
                               {"5x5s2_101x99_19to45", 7, 19, 45, {101, 99}, 5, 2},
                               {"3x3_9x11_301to299", 1, 301, 299, {9, 11}, 3},
                               {"depthwise5x5s2_37x35_71", 9, 71, 71, {37, 35}, 5, 2, 1, 71},
                               {"7groups3x3d2_45x43_35to63", 4, 35, 63, {45, 43}, 3, 1, 2, 7},
                               {"11x11_1013x1531_1to1", 1, 1, 1, {1013, 1531}, 11},
                               {"9x9_483x641_3to5", 2, 3, 5, {483, 641}, 9},
                               {"7taps_10007_13to21", 6, 13, 21, {10007}, 7},
                               {"3x3x3_23x37x41_5to11", 2, 5, 11, {23, 37, 41}, 3}};
  for (const Layer& layer : light) add_layer("light", layer);
  for (const Layer& layer : resnet) add_layer("single", layer);
  for (Layer layer : resnet) {
    layer.batch = 32;
    add_layer("batched", layer);
  }
  add_layer("batched", {"3x3d4_64_256to256", 4, 256, 256, {64, 64}, 3, 1, 4});
  add_layer("batched", {"9taps_4096_64to64", 32, 64, 64, {4096}, 9});
  for (const Layer& layer : odd) add_layer("odd", layer);
  for (const Layer& layer : networks) add_layer("networks", layer);
  add_layer("signal", {"65taps_4M_1to1", 1, 1, 1, {1 << 22}, 65});
  add_float64_filter({"5x5_2048_1to1", 1, 1, 1, {2048, 2048}, 5});
}

}  // namespace bench
