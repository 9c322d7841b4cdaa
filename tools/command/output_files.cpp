#include "tools/command/output_files.h"

#include <atomic>
#include <csignal>
#include <random>

namespace command {
namespace {

namespace fs = std::filesystem;

std::atomic<bool> has_temporaries{false};
std::atomic<int> deferred_signal{0};

void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

extern "C" void defer_or_die(int signal) {
  deferred_signal = signal;
  if (!has_temporaries) die_of(signal);
}

template <typename Step>
void naming_failures(const std::string& path, Step step) {
  try {
    step();
  } catch (const fs::filesystem_error& error) {
    throw std::runtime_error("cannot write " + path + ": " + error.code().message());
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("cannot write " + path + ": " + error.what());
  }
}

}  // namespace

OutputFiles::OutputFiles(fs::path stem, const Inputs& inputs)
    : stem_(std::move(stem)), inputs_(inputs) {}

OutputFiles::~OutputFiles() {
  std::error_code ignored;
  for (size_t i = 0; i < paths_.size(); ++i) fs::remove(temporary(i), ignored);
  has_temporaries = false;
  if (deferred_signal != 0) die_of(deferred_signal);
}

// Short, so that it fits wherever the final name does. Process ids repeat between containers.
fs::path OutputFiles::temporary(size_t index) const {
  static const std::string kPrefix = ".foveal-" + std::to_string(std::random_device()()) + "-";
  return stem_.parent_path() / (kPrefix + std::to_string(index));
}

void OutputFiles::add(const std::string& suffix,
                      const std::function<void(const std::string&)>& write) {
  const std::string path = stem_.string() + suffix;
  naming_failures(path, [&] {
    fs::create_directories(stem_.parent_path());
    // What would stop the rename is found before any file is replaced.
    if (fs::is_directory(path)) throw std::runtime_error("it is a folder");
    inputs_.require_unprotected(path);
    has_temporaries = true;
    paths_.push_back(path);
    write(temporary(paths_.size() - 1));
    if (deferred_signal != 0) throw std::runtime_error("interrupted");
  });
}

std::vector<std::string> OutputFiles::publish() {
  for (size_t i = 0; i < paths_.size(); ++i)
    naming_failures(paths_[i], [&] { fs::rename(temporary(i), paths_[i]); });
  return std::exchange(paths_, {});
}

void defer_signals_while_writing() {
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    if (std::signal(signal, defer_or_die) == SIG_IGN) std::signal(signal, SIG_IGN);  // As by nohup.
  }
  std::signal(SIGXFSZ, SIG_IGN);  // The write then fails instead.
}

}  // namespace command
