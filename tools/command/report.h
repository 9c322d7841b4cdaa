// Tells what came of each file, as text or as JSON.
#pragma once

#include <string>
#include <vector>

#include "tools/command/operation.h"

namespace command {

class Report {
 public:
  Report(const Device& device, bool is_json);

  void add_result(const std::string& input, const Result& result,
                  const std::vector<std::string>& outputs);
  void add_failure(const std::string& input, const std::string& message);

  // True if no file failed.
  bool finish() const;

 private:
  bool is_json_;
  Json device_;
  Json files_ = Json::array();
  int64_t done_ = 0, failed_ = 0;
};

std::string message_of(const std::exception& error);

// On standard error.
void print_error(const std::string& message);

}  // namespace command
