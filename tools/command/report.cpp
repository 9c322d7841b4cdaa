#include "tools/command/report.h"

#include <iostream>

namespace command {

Report::Report(const Device& device, bool is_json)
    : is_json_(is_json), device_(device_json(device)) {
  if (!is_json_) std::cout << "device: " << device.description() << '\n' << std::flush;
}

void Report::add_result(const std::string& input, const Result& result,
                        const std::vector<std::string>& outputs) {
  ++done_;
  if (is_json_) {
    Json record{{"input", input}, {"outputs", outputs}};
    record.update(result.fields);
    files_.push_back(std::move(record));
    return;
  }
  std::cout << printable(input) << ": " << result.text << '\n';
  for (const std::string& path : outputs) std::cout << "  " << printable(path) << '\n';
  std::cout.flush();
}

void Report::add_failure(const std::string& input, const std::string& message) {
  ++failed_;
  files_.push_back({{"input", input}, {"error", message}});
  print_error(input + ": " + message);
}

bool Report::finish() const {
  if (is_json_) {
    print_json({{"device", device_}, {"files", files_}, {"done", done_}, {"failed", failed_}});
  } else if (done_ + failed_ > 1) {
    std::cout << done_ + failed_ << " files: " << done_ << " done, " << failed_ << " failed\n";
  }
  return failed_ == 0;
}

std::string message_of(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what();
}

void print_error(const std::string& message) {
  std::cerr << "foveal: " + printable(message) + "\n";
}

}  // namespace command
