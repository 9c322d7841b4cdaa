#include "bench/harness.h"

#include <benchmark/benchmark.h>

#include <cstdlib>
#include <filesystem>
#include <memory>

#include "bench/python_worker.h"
#include "tools/command/io/files.h"
#include "tools/support/device.h"

namespace bench {
namespace {

using support::Timer;

// FOVEAL_THREADS, for foveal and its peers alike. 0 is all.
int threads() {
  const char* text = std::getenv("FOVEAL_THREADS");
  return text != nullptr ? std::stoi(text) : 0;
}

// `prepare` gives a function that runs once and returns the seconds it took.
void add_timed(const std::string& name, const std::function<Timer()>& prepare) {
  // Google Benchmark calls this several times in a row, and only the last one's tensors are kept.
  static std::string prepared_name;
  static auto& timer = *new Timer;  // Never destroyed: CUDA shuts down first.
  const auto run = [=](benchmark::State& state) {
    try {
      if (prepared_name != name) {
        prepared_name.clear();
        timer = nullptr;
        timer = prepare();
        prepared_name = name;
      }
      while (state.KeepRunning()) state.SetIterationTime(timer());
    } catch (const std::exception& error) {
      state.SkipWithError(error.what());
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), run)->UseManualTime()->Unit(benchmark::kMicrosecond);
}

}  // namespace

void add_on(const std::string& name, const std::string& device, int sets, const Prepare& prepare) {
  add_timed(name + "/" + device + "/foveal", [=] {
    struct Prepared {
      Device device;
      std::vector<Call> calls;
      Timer timer;
    };
    const auto held = std::make_shared<Prepared>(
        Prepared{Device(support::open_device(device, threads())), {}, {}});
    for (int set = 0; set < sets; ++set) held->calls.emplace_back(prepare(held->device))();
    held->timer = support::make_timer(held->device.context, held->calls);
    return [held] { return held->timer(); };
  });
}

void add(const std::string& name, int sets, const Prepare& prepare) {
  for (const char* device : {"cpu", "cuda"}) add_on(name, device, sets, prepare);
}

void add_peer(const std::string& name, const std::string& device, const std::string& peer,
              const std::string& workload) {
  add_timed(name + "/" + device + "/" + peer, [=] {
    ask_python("prepare " + peer + " " + workload + " " + std::to_string(threads()));
    return [] { return std::stod(ask_python("time")); };
  });
}

Tensor Device::workload(const std::string& name) {
  static std::string loaded;
  static io::Raster raster;
  if (loaded != name) {
    const std::string path = ask_python("save " + name);
    raster = io::read_raster(path);
    if (name.rfind("float16:", 0) == 0) raster.dtype = io::kFloat16;
    std::filesystem::remove(path);
    loaded = name;
  }
  Tensor tensor = tensors_.emplace_back(context.allocate(raster.dtype, raster.shape));
  check(foveal_copy_to_device(context.get(), tensor.get()->data, raster.bytes.data(),
                              raster.bytes.size()));
  return tensor;
}

}  // namespace bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  bench::add_spot_benchmarks();
  bench::add_filter_benchmarks();
  bench::add_objects_benchmarks();
  bench::add_label_benchmarks();
  bench::add_conv_benchmarks();
  bench::add_quantile_benchmarks();
  bench::add_foveation_benchmarks();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}
