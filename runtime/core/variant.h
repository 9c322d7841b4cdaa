// The compiled kernels, and how a call picks one. The build writes the tables from
// schedules/variants.txt, one file per kernel, so a program links only those it calls.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "runtime/core/instruction_set.h"
#include "runtime/core/view.h"
#include "runtime/cuda/module.h"

namespace foveal {

struct Variant {
  const char* name;
  int32_t device;
  Type type;
  const char* form;
  cuda::Module* module;  // Null on the CPU.
};

struct VariantList {
  const Variant* variants;
  size_t count;
};

template <typename Function>
struct Kernel {
  VariantList list;
  // Per variant and instruction set. A GPU variant's host code is the same for all.
  const std::array<Function*, kInstructionSets>* entries;
};

// What a call can use.
class Choice {
 public:
  explicit Choice(Type type) : type_(type) {}

  // Adds a form that can serve the call. Better ones come first.
  Choice& form(std::string_view name, bool usable = true) {
    if (usable) forms_.at(count_++) = name;
    return *this;
  }

  // The variant's index in the list.
  size_t pick(const VariantList& list, const foveal_context& context) const;

 private:
  bool accepts(const Variant& variant, int32_t device) const;

  Type type_;
  std::array<std::string_view, 6> forms_;
  size_t count_ = 0;
};

extern const char* const kVariantNames[];  // Ends with null.
extern const std::array<bool, kInstructionSets> kInstructionSetBuilt;

}  // namespace foveal
