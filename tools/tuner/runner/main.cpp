#include "tools/tuner/runner/runner.h"

int main(int argc, char** argv) { return fvl_run_candidates(argc, argv); }
