#include "tools/command/progress_bar.h"

#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <string>

namespace command {
namespace {

bool can_erase_lines() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::string(terminal) != "dumb");
}

}  // namespace

ProgressBar::ProgressBar(size_t total, bool is_wanted)
    : total_(total), is_shown_(is_wanted && total > 1 && can_erase_lines()) {}

void ProgressBar::show(size_t finished) const {
  if (!is_shown_) return;
  constexpr size_t kWidth = 24;
  std::string bar(kWidth * finished / total_, '#');
  bar.resize(kWidth, '-');
  std::cerr << "[" + bar + "] " + std::to_string(finished) + "/" + std::to_string(total_);
}

void ProgressBar::clear() const {
  if (is_shown_) std::cerr << "\r\x1b[K";
}

}  // namespace command
