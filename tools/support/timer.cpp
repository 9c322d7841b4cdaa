#include "tools/support/timer.h"

#include <chrono>
#include <memory>

#ifdef FOVEAL_HAS_CUDA
#include "tools/support/driver.h"
#endif

namespace support {
namespace {

Timer clock_timer(const std::vector<Call>& calls) {
  calls.back()();
  return [&calls, turn = size_t{0}]() mutable {
    const auto start = std::chrono::steady_clock::now();
    calls[turn++ % calls.size()]();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
}

#ifdef FOVEAL_HAS_CUDA

std::shared_ptr<CUevent_st> new_event() {
  CUevent event = nullptr;
  FOVEAL_DRIVER(cuEventCreate, &event, CU_EVENT_DEFAULT);
  return {event, [](CUevent own) { FOVEAL_DRIVER(cuEventDestroy, own); }};
}

std::shared_ptr<CUgraphExec_st> captured(CUstream stream, const std::vector<Call>& calls) {
  CUgraph graph = nullptr;
  CUgraphExec replay = nullptr;
  FOVEAL_DRIVER(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  for (const Call& call : calls) call();
  FOVEAL_DRIVER(cuStreamEndCapture, stream, &graph);
  FOVEAL_DRIVER(cuGraphInstantiateWithFlags, &replay, graph, 0);
  return {replay, [graph](CUgraphExec own) {
            FOVEAL_DRIVER(cuGraphExecDestroy, own);
            FOVEAL_DRIVER(cuGraphDestroy, graph);
          }};
}

Timer graph_timer(const foveal::Context& context, const std::vector<Call>& calls) {
  enter_gpu(context.device().id);
  // One stream for the whole process: the context goes on using it after the timer is gone.
  static CUstream stream = nullptr;
  if (stream == nullptr) FOVEAL_DRIVER(cuStreamCreate, &stream, CU_STREAM_DEFAULT);
  foveal::check(foveal_context_set_stream(context.get(), stream));
  for (const Call& call : calls) call();
  const Timer timer = [replay = captured(stream, calls), start = new_event(), end = new_event(),
                       count = static_cast<double>(calls.size())] {
    FOVEAL_DRIVER(cuEventRecord, start.get(), stream);
    FOVEAL_DRIVER(cuGraphLaunch, replay.get(), stream);
    FOVEAL_DRIVER(cuEventRecord, end.get(), stream);
    FOVEAL_DRIVER(cuEventSynchronize, end.get());
    float milliseconds = 0;
    // By name, since cuda.h's is one that drivers before CUDA 12.8 lack.
    call_driver<decltype(cuEventElapsedTime)>("cuEventElapsedTime", &milliseconds, start.get(),
                                              end.get());
    return milliseconds / 1e3 / count;
  };
  timer();
  return timer;
}

#else

Timer graph_timer(const foveal::Context& /*context*/, const std::vector<Call>& /*calls*/) {
  throw std::runtime_error("this build is CPU-only");
}

#endif

}  // namespace

Timer make_timer(const foveal::Context& context, const std::vector<Call>& calls) {
  return context.device().type == FOVEAL_CUDA ? graph_timer(context, calls) : clock_timer(calls);
}

}  // namespace support
