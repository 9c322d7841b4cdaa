// What the command wrote under one stem, so that it can tell those files from any others.
#pragma once

#include <map>
#include <string>

namespace command {

struct WrittenFile {
  std::string input;           // Its real path, as printed.
  std::string relative_input;  // Likewise, from the outputs' folder.
  std::string result;          // The name of the result that it is part of.
  std::string checksum;
};

using OutputRecord = std::map<std::string, WrittenFile>;  // By suffix.

// One that is missing or damaged vouches for no file.
OutputRecord read_record(const std::string& path);
void write_record(const std::string& path, const OutputRecord& record);

}  // namespace command
