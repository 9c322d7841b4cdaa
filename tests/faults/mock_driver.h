// A stand-in for libcuda.so.1, so that the host's side of GPU calls runs on any machine. Memory is
// the host's, and a launch only has its shape checked.
#pragma once

struct MockDriver {
  int until_failure = -1;  // The call that finds this at 0 fails. Those that release never do.
  int allocations = 0, entered_contexts = 0;  // Live ones.
  int launches = 0;
  int capture_mode = 0;
  bool keeps_scratch = false;
};

extern "C" __attribute__((visibility("default"))) MockDriver mock_driver;
