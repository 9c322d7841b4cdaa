// Tells what came of each file, as text or as JSON.
#pragma once

#include <string>
#include <vector>

#include "tools/command/operation.h"

namespace command {

class Report {
 public:
  Report(const Context& context, bool is_json);

  void add_result(const std::string& path, const Input& input, const Result& result,
                  const Published& outputs);
  void add_failure(const std::string& path, const std::string& message);

  // True if no file failed.
  bool finish();

 private:
  void add_record(const Json& record);

  bool is_json_;
  Json document_;
  int64_t done_ = 0, failed_ = 0;
};

Result describe_device(const Context& context);
Result describe_axes(const Input& input);

std::string message_of(const std::exception& error);

// On standard error.
void print_error(const std::string& message);

}  // namespace command
