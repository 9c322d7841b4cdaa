#include "bench/python_worker.h"

#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <stdexcept>

namespace bench {
namespace {

// The worker ends when this socket, its standard input, closes with the process.
int start_worker() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::runtime_error("could not open a socket to the Python worker");
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  const char* python = std::getenv("FOVEAL_PYTHON");
  std::array<const char*, 4> words{python != nullptr ? python : "python3", "-m", "peers", nullptr};
  pid_t worker = 0;
  posix_spawnp(&worker, words[0], &actions, nullptr, const_cast<char**>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  return ends[0];
}

}  // namespace

std::string ask_python(const std::string& request) {
  static const int worker = start_worker();
  const std::string line = request + "\n";
  send(worker, line.data(), line.size(), MSG_NOSIGNAL);
  std::string answer;
  for (char letter = 0; letter != '\n'; answer += letter) {
    if (recv(worker, &letter, 1, 0) != 1) {
      throw std::runtime_error(
          "the Python worker is not running; start benchmarks with tools/bench");
    }
  }
  answer.pop_back();
  if (answer.rfind("ok ", 0) != 0) throw std::runtime_error(answer);
  return answer.substr(3);
}

}  // namespace bench
