#include "tools/tuner/runner/ceilings.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <thread>
#include <vector>

#ifdef FOVEAL_HAS_CUDA
#include "tools/support/driver.h"
#endif

#include "runtime/core/context.h"

namespace runner {
namespace {

constexpr int64_t kCopyBytes = int64_t{256} << 20;

template <typename Work>
double least_seconds(Work work) {
  double least = 1e9;
  for (int repeat = 0; repeat < 4; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    work();
    least = std::min(
        least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return least;
}

template <typename Work>
double least_seconds_on(int threads, Work work) {
  return least_seconds([&] {
    std::vector<std::thread> workers;
    workers.reserve(threads);
    for (int index = 0; index < threads; ++index) workers.emplace_back(work, index);
    for (std::thread& worker : workers) worker.join();
  });
}

constexpr int kChains = 12;  // Enough independent sums to fill two pipelines.
constexpr int kRounds = 4000000;

using Floats4 = float __attribute__((vector_size(16)));
using Floats8 = float __attribute__((vector_size(32)));
using Floats16 = float __attribute__((vector_size(64)));

template <typename Vector>
__attribute__((always_inline)) inline void multiply_and_add() {
  static volatile float opaque = 0.5F;
  const Vector factor = Vector{} + opaque;
  Vector sums[kChains];
  for (Vector& sum : sums) sum = Vector{} + opaque;
  for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
  for (const Vector& sum : sums) opaque = sum[0] / 2;
}

void arithmetic_baseline() { multiply_and_add<Floats4>(); }
#ifdef __x86_64__
__attribute__((target("avx2,fma"))) void arithmetic_avx2() { multiply_and_add<Floats8>(); }
__attribute__((target("avx512f"))) void arithmetic_avx512() { multiply_and_add<Floats16>(); }
constexpr std::array kArithmetic{arithmetic_baseline, arithmetic_avx2, arithmetic_avx512};
#else
constexpr std::array kArithmetic{arithmetic_baseline};
#endif

}  // namespace

Ceilings measure_ceilings(foveal::Context& context) {
  const std::vector<uint8_t> zeros(kCopyBytes);
  const foveal::Tensor source = context.upload(zeros.data(), {kCopyBytes});
  const foveal::Tensor target = context.upload(zeros.data(), {kCopyBytes});
  auto* from = static_cast<char*>(source.get()->data);
  auto* to = static_cast<char*>(target.get()->data);
#ifdef FOVEAL_HAS_CUDA
  if (context.device().type == FOVEAL_CUDA) {
    constexpr int kCopies = 20;
    const CUdevice device = support::enter_gpu(context.device().id);
    const double seconds = least_seconds([&] {
      for (int i = 0; i < kCopies; ++i) {
        FOVEAL_DRIVER(cuMemcpyAsync, reinterpret_cast<CUdeviceptr>(to),
                      reinterpret_cast<CUdeviceptr>(from), kCopyBytes, nullptr);
      }
      FOVEAL_DRIVER(cuStreamSynchronize, nullptr);
    });
    const auto attribute = [&](CUdevice_attribute which) {
      int value = 0;
      FOVEAL_DRIVER(cuDeviceGetAttribute, &value, which, device);
      return value;
    };
    // The arithmetic rate is the data sheet's.
    const int capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                           attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    const double lanes =
        (capability <= 80 ? 64.0 : 128.0) * attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    return {2.0 * kCopyBytes * kCopies / seconds,
            2 * lanes * attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) * 1e3};
  }
#endif
  const int threads = context.get()->options.threads;
  const auto set = static_cast<size_t>(context.get()->instruction_set);
  const int64_t share = kCopyBytes / threads;
  const double copying = least_seconds_on(
      threads, [&](int i) { std::memcpy(to + i * share, from + i * share, share); });
  const double computing =
      least_seconds_on(threads, [&](int /*thread*/) { kArithmetic.at(set)(); });
  return {2.0 * kCopyBytes / copying, 2.0 * threads * kRounds * kChains * (4 << set) / computing};
}

}  // namespace runner
