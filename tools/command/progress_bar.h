// A line on standard error that counts files, if that is a terminal.
#pragma once

#include <cstddef>

namespace command {

class ProgressBar {
 public:
  ProgressBar(size_t total, bool is_wanted);

  void show(size_t finished) const;
  void clear() const;

 private:
  size_t total_;
  bool is_shown_;
};

}  // namespace command
