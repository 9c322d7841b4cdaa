#include "tools/command/io/child_process.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

namespace io {
namespace {

constexpr char kData = 'D';
constexpr char kError = 'E';

[[noreturn]] void serve(const std::function<void(const ChildProcess::Send&)>& work,
                        std::FILE* pipe) {
  // The parent tells of a crash, so it leaves no core file and no words of the C library.
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  if (fileno(pipe) != STDERR_FILENO) close(STDERR_FILENO);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const auto send = [&](char kind, const void* data, size_t bytes) {
    std::fputc(kind, pipe);
    std::fwrite(data, 1, bytes, pipe);
    std::fflush(pipe);
  };
  try {
    work([&](const void* data, size_t bytes) { send(kData, data, bytes); });
  } catch (const std::bad_alloc&) {
    const std::string_view words = "out of memory";
    send(kError, words.data(), words.size());
  } catch (const std::exception& error) {
    send(kError, error.what(), std::strlen(error.what()));
  }
  _exit(0);
}

}  // namespace

ChildProcess::ChildProcess(const std::function<void(const Send&)>& work, std::string crash_message)
    : crash_message_(std::move(crash_message)) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::runtime_error(std::strerror(errno));
  pipe_.reset(fdopen(ends[0], "r"));
  const File other_end(fdopen(ends[1], "w"));
  id_ = pipe_ && other_end ? fork() : -1;
  if (id_ < 0) throw std::runtime_error(std::strerror(errno));
  if (id_ == 0) serve(work, other_end.get());
}

ChildProcess::~ChildProcess() {
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

void ChildProcess::receive(void* data, size_t bytes) {
  const int kind = std::fgetc(pipe_.get());
  if (kind == kData && std::fread(data, 1, bytes, pipe_.get()) == bytes) return;
  std::string message(kind == kError ? 4096 : 0, '\0');
  if (kind == kError) message.resize(std::fread(message.data(), 1, message.size(), pipe_.get()));
  throw std::runtime_error(message.empty() ? crash_message_ : message);
}

}  // namespace io
