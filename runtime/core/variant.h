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

// The numbers that describe a call to a kernel, none under 1. tools/kernels/operations.py gives the
// same ones for the shapes of a tuning table. Unused entries are 0.
using Signature = std::array<int32_t, 22>;

struct Variant {
  const char* name;
  int32_t device;
  Type type;
  const char* form;
  cuda::Module* module;       // Null on the CPU.
  const Signature* only_for;  // Null, unless it was scheduled automatically for one shape.
};

bool has_tag(const Variant& variant, std::string_view tag);

// A row of a tuning table.
struct Tuned {
  const char* device_name;
  InstructionSet instruction_set;  // For a CPU.
  Signature signature;
  size_t variant;
};

struct VariantList {
  const char* kernel;
  const Variant* variants;
  size_t count;
  const Tuned* tuned;
  size_t tuned_count;
};

// A variant from outside the build, which the tuner puts in the place of a kernel's own.
struct Trial {
  const char* kernel;
  Variant variant;
  void* entry;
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

  // Adds something that is true of the call. A variant can serve it if all the tags of its form,
  // like "rows_planar_3x3", are.
  Choice& trait(std::string_view tag, bool holds = true) {
    if (holds) traits_.at(count_++) = tag;
    return *this;
  }

  // For a kernel that tuning tables cover. Nearness goes by the first `compared` numbers.
  Choice& shape(std::initializer_list<int64_t> numbers, size_t compared = SIZE_MAX);

  bool accepts(const Variant& variant, int32_t device) const;

  // The index of the preferred variant, or else the nearest tuned one, or else the first that fits.
  size_t pick(const VariantList& list, const foveal_context& context) const;

 private:
  const Tuned* nearest(const VariantList& list, const foveal_context& context) const;

  Type type_;
  Signature signature_{};
  size_t compared_ = 0;
  std::array<std::string_view, 24> traits_;
  size_t count_ = 0;
};

extern const char* const kVariantNames[];  // Ends with null.
extern const std::array<bool, kInstructionSets> kInstructionSetBuilt;

}  // namespace foveal
