// Runs a library that a damaged file can crash, so that the crash is only that file's failure.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include "tools/command/io/formats.h"

namespace io {

class ChildProcess {
 public:
  // What one call sends, one call of receive() takes.
  using Send = std::function<void(const void* data, size_t bytes)>;

  // `crash_message` is the error if `work` ends without sending what is asked for.
  ChildProcess(const std::function<void(const Send&)>& work, std::string crash_message);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  // Throws what `work` threw.
  void receive(void* data, size_t bytes);

 private:
  pid_t id_;
  File pipe_;
  std::string crash_message_;
};

}  // namespace io
