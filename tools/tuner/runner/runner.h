#pragma once

// All of foveal_runner. In a wheel it is part of the library, whose kernels it would else repeat.
extern "C" __attribute__((visibility("default"))) int fvl_run_candidates(int argc, char** argv);
