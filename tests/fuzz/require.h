// What a fuzz target holds true of every input.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace fuzz {

// Unlike assert, it stays in a release build.
inline void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "not true: %s\n", claim);
  std::abort();
}

}  // namespace fuzz
