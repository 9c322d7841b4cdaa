#pragma once

#include <map>

#include "tests/support/numbers.h"

namespace reference {

// The new labels, and their count.
inline std::pair<Exact, int> select(Exact labels, const std::vector<long double>& keep) {
  std::map<long double, int> numbers;
  int count = 0;
  for (size_t row = 0; row < keep.size(); ++row) {
    if (keep[row] != 0) numbers[row + 1] = ++count;
  }
  for (long double& label : labels.values) label = numbers[label];
  return {labels, count};
}

}  // namespace reference
