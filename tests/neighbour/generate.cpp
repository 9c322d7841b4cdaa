// generate FOLDER ON|OFF writes squares_cpu.o, squares_gpu.o and runtime.o, which is Halide's stock
// runtime. With OFF, none of them uses CUDA.
#include <Halide.h>

#include <string>
#include <utility>

int main(int /*argc*/, char** argv) {
  using Halide::Target;
  const std::string folder = std::string(argv[1]) + "/";
  const Target host = Halide::get_host_target(), cpu(host.os, host.arch, host.bits);
  Target gpu = cpu;
  if (std::string(argv[2]) == "ON") gpu.set_features({Target::CUDA, Target::CUDACapability75});

  for (const auto& [name, target] : {std::pair("squares_cpu", cpu), {"squares_gpu", gpu}}) {
    const Halide::Var x("x"), block("block"), lane("lane");
    Halide::Func squares("squares");
    squares(x) = x * x;
    if (target.has_gpu_feature()) {
      squares.gpu_tile(x, block, lane, 64);
    } else {
      squares.parallel(x, 64);
    }
    squares.compile_to_object(folder + name + ".o", {}, name,
                              target.with_feature(Target::NoRuntime));
  }
  Halide::compile_standalone_runtime(folder + "runtime.o", gpu);
}
