// A stand-in for libcuda.so.1, so that the host's side of GPU calls runs on any machine. Memory is
// the host's, and a launch only has its shape checked.
#pragma once

struct MockDriver {
  int until_failure = -1;  // The call that finds this at 0 fails. Those that release never do.
  int allocations = 0, entered_contexts = 0;  // Live ones.
  int launches = 0;
  int capture_mode = 0;
  bool keeps_scratch = false;
  bool has_pools = true;  // For the contexts that are made next.
  bool is_busy = false;   // Queued work has not run.
  int waits = 0;          // Calls that wait for the GPU.
  int events = 0;         // Live ones.
  int most_allocations = 1 << 30;
  int capture = 0;           // The id of the one that every stream is in, or 0.
  int allocation_nodes = 0;  // That captures have got.
  void (*destroy_graphs)() = nullptr;
  int version = 0;  // Or else that of cuda.h.
};

extern "C" __attribute__((visibility("default"))) MockDriver mock_driver;
