// One layer with the same knobs and threads: its shapes fixed when generating, and not.
#include <benchmark/benchmark.h>
#include <foveal/foveal.h>

#include <random>
#include <vector>

#include "layer.h"

namespace {

struct Floats {
  std::vector<int64_t> shape;
  std::vector<float> values;
  foveal_tensor tensor;

  Floats(std::vector<int64_t> extents, size_t size) : shape(std::move(extents)), values(size) {
    std::minstd_rand engine(size);
    for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(engine);
    tensor = {values.data(),
              {FOVEAL_CPU, 0},
              static_cast<int32_t>(shape.size()),
              {FOVEAL_FLOAT, 32, 1},
              shape.data(),
              nullptr,
              0};
  }
};

struct Tensors {
  Floats x{{40, 40, 48}, size_t{40} * 40 * 48}, y{{40, 40, 96}, size_t{40} * 40 * 96};
  Floats weight{{96, 48, 3, 3}, size_t{96} * 48 * 9}, bias{{96}, 96};
};

void fixed(benchmark::State& state) {
  Tensors t;
  layer* conv = nullptr;
  int status = layer_create(&conv, static_cast<int>(state.range()));
  if (status == 0) status = layer_set_weights(conv, t.weight.values.data(), t.bias.values.data());
  while (status == 0 && state.KeepRunning())
    status = layer_run(conv, t.x.values.data(), t.y.values.data());
  if (status != 0) state.SkipWithError("the fixed kernel failed");
  layer_destroy(conv);
}

void general(benchmark::State& state) {
  const Tensors t;
  foveal_conv_options options;
  foveal_conv_options_init(&options, sizeof options);
  options.layout = FOVEAL_CHANNELS_LAST;
  for (const int axis : {0, 1}) options.padding_before[axis] = options.padding_after[axis] = 1;
  foveal_context* context = nullptr;
  foveal_conv_plan* plan = nullptr;
  foveal_status status = foveal_context_create(nullptr, &context);
  if (status == 0) status = foveal_context_set_threads(context, static_cast<int>(state.range()));
  if (status == 0)
    status = foveal_conv_plan_create(context, &t.weight.tensor, &t.bias.tensor, &options, &plan);
  while (status == 0 && state.KeepRunning())
    status = foveal_conv_plan_run(context, plan, &t.x.tensor, &t.y.tensor);
  if (status != 0) state.SkipWithError(foveal_last_error());
  foveal_conv_plan_destroy(plan);
  foveal_context_destroy(context);
}

// NOLINTBEGIN(bugprone-throwing-static-initialization): Google Benchmark's way to register.
BENCHMARK(fixed)->ArgName("threads")->Arg(1)->Arg(2)->UseRealTime();
BENCHMARK(general)->ArgName("threads")->Arg(1)->Arg(2)->UseRealTime();
// NOLINTEND(bugprone-throwing-static-initialization)

}  // namespace
