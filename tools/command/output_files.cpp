#include "tools/command/output_files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <random>

#include "tools/command/text.h"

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

// Makes commands that share a folder publish in turn, where its file system has locks.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& folder) : descriptor_(open(folder.c_str(), O_RDONLY)) {
    flock(descriptor_, LOCK_EX);
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() { close(descriptor_); }

 private:
  int descriptor_;
};

bool is_unchanged(const std::string& path, const WrittenFile& file) {
  return fs::is_regular_file(fs::symlink_status(path)) && io::checksum(path) == file.checksum;
}

}  // namespace

OutputFiles::OutputFiles(fs::path stem, std::string input, const Inputs& inputs, bool is_forced)
    : stem_(std::move(stem)), input_(std::move(input)), inputs_(inputs), is_forced_(is_forced) {}

OutputFiles::~OutputFiles() {
  std::error_code ignored;
  // The last is the record's.
  for (size_t i = 0; has_temporaries && i <= added_.size(); ++i) fs::remove(temporary(i), ignored);
  has_temporaries = false;
  if (deferred_signal != 0) die_of(deferred_signal);
}

// Short, so that it fits wherever the final name does. Process ids repeat between containers.
fs::path OutputFiles::temporary(size_t index) const {
  static const std::string kPrefix = ".foveal-" + std::to_string(std::random_device()()) + "-";
  return stem_.parent_path() / (kPrefix + std::to_string(index));
}

fs::path OutputFiles::record_path() const {
  return stem_.parent_path() / ".foveal" / (stem_.filename().string() + ".json");
}

// An input that has moved together with its outputs is still the same one.
bool OutputFiles::is_for_this_input(const WrittenFile& file) const {
  std::error_code ignored;
  return file.input == origin_.input ||
         (file.relative_input == origin_.relative_input && !fs::exists(file.input, ignored));
}

void OutputFiles::require_replaceable(const OutputRecord& record) const {
  for (const std::string& suffix : claimed_) {
    const std::string path = path_of(suffix);
    naming_failures(path, [&] {
      // What would stop a rename is found before any file is replaced.
      if (fs::is_directory(path)) throw std::runtime_error("it is a folder");
      inputs_.require_unprotected(path);
    });
  }
  for (const std::string& suffix : claimed_) {
    const std::string path = path_of(suffix);
    naming_failures(path, [&] {
      if (is_forced_ || !fs::exists(fs::symlink_status(path))) return;
      const auto refuse = [](const std::string& why) {
        throw std::runtime_error(why + "; choose another --output, or replace it with --force");
      };
      const auto found = record.find(suffix);
      if (found == record.end()) refuse("it exists, and foveal has no record of writing it");
      if (!is_for_this_input(found->second)) refuse("it is a result of " + found->second.input);
      if (!is_unchanged(path, found->second)) refuse("it has changed since foveal wrote it");
    });
  }
}

void OutputFiles::claim(std::string result, const std::vector<std::string>& suffixes) {
  claimed_ = {suffixes.begin(), suffixes.end()};
  naming_failures(path_of(suffixes.at(0)), [&] {
    const fs::path input = fs::weakly_canonical(input_);
    const fs::path folder = fs::weakly_canonical(fs::absolute(stem_.parent_path()));
    origin_ = {printable(input.string()), printable(input.lexically_relative(folder).string()),
               std::move(result), ""};
  });
  require_replaceable(read_record(record_path()));
}

void OutputFiles::add(const std::string& suffix,
                      const std::function<void(const std::string&)>& write) {
  if (claimed_.count(suffix) == 0) throw std::logic_error(suffix + " was not claimed");
  naming_failures(path_of(suffix), [&] {
    fs::create_directories(stem_.parent_path());
    has_temporaries = true;
    added_.push_back(suffix);
    write(temporary(added_.size() - 1));
    if (deferred_signal != 0) throw std::runtime_error("interrupted");
  });
}

// Of a record without this run's files. One that someone has changed or reads from stays theirs.
std::vector<std::string> OutputFiles::take_stale(OutputRecord& record) const {
  std::vector<std::string> stale;
  for (auto entry = record.begin(); entry != record.end();) {
    const std::string path = path_of(entry->first);
    const WrittenFile& file = entry->second;
    const bool is_stale = file.result == origin_.result && is_for_this_input(file) &&
                          !inputs_.is_protected(path) && is_unchanged(path, file);
    if (is_stale) stale.push_back(path);
    entry = is_stale ? record.erase(entry) : std::next(entry);
  }
  return stale;
}

Published OutputFiles::publish() {
  if (added_.empty()) return {};
  OutputRecord fresh;
  for (size_t i = 0; i < added_.size(); ++i) {
    fresh[added_[i]] = origin_;
    naming_failures(path_of(added_[i]),
                    [&] { fresh[added_[i]].checksum = io::checksum(temporary(i)); });
  }
  const FolderLock lock(stem_.parent_path());
  OutputRecord record = read_record(record_path());
  require_replaceable(record);  // Again, since the work may have taken long.
  for (const std::string& suffix : added_) record.erase(suffix);

  Published published;
  naming_failures(record_path(), [&] {
    published.removed = take_stale(record);
    record.merge(fresh);
    write_record(temporary(added_.size()), record);
    fs::create_directory(record_path().parent_path());
    fs::rename(temporary(added_.size()), record_path());
  });
  for (size_t i = 0; i < added_.size(); ++i) {
    const std::string& path = published.written.emplace_back(path_of(added_[i]));
    naming_failures(path, [&] { fs::rename(temporary(i), path); });
  }
  for (const std::string& path : published.removed) fs::remove(path);
  return published;
}

void defer_signals_while_writing() {
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    if (std::signal(signal, defer_or_die) == SIG_IGN) std::signal(signal, SIG_IGN);  // As by nohup.
  }
  std::signal(SIGXFSZ, SIG_IGN);  // The write then fails instead.
}

}  // namespace command
