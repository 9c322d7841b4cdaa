// The compiled kernels, and how a call picks one. The build writes the tables from
// schedules/*/variants.txt, one file per kernel, so a program links only those it calls.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <vector>

#include "runtime/core/instruction_set.h"
#include "runtime/core/view.h"
#include "runtime/cuda/module.h"

namespace foveal {

// A word of a form. The build declares each kernel's in tags::KERNEL, in "kernels/KERNEL.h".
struct Tag {
  std::string_view text;
};

// The numbers that describe a call to a kernel, none under 1. Unused entries are 0.
using Signature = std::array<int32_t, 22>;

struct Variant {
  const char* name;
  int32_t device;
  Type type;
  const char* form;
  cuda::Module* module;       // Null on the CPU.
  const Signature* only_for;  // Null, unless it was scheduled automatically for one shape.
};

bool has_tag(const Variant& variant, Tag tag);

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
  Choice& trait(Tag tag, bool holds = true) {
    if (holds) traits_.at(count_++) = tag.text;
    return *this;
  }

  // Rules out the variants that lack this trait, whatever names them.
  Choice& demand(Tag tag, bool holds) {
    if (holds) demanded_ = tag;
    return *this;
  }

  // For a kernel that tuning tables cover. Nearness goes by the first `compared` numbers.
  Choice& shape(std::initializer_list<int64_t> numbers, size_t compared = SIZE_MAX);

  Type type() const { return type_; }
  std::vector<std::string_view> traits() const {
    return {traits_.begin(), traits_.begin() + count_};
  }
  const Signature& signature() const { return signature_; }

  bool accepts(const Variant& variant, int32_t device) const;
  bool accepts_any(const Variant* variants, size_t count, int32_t device) const;

  // The index of the preferred variant, or else the nearest tuned one, or else the first that fits.
  size_t pick(const VariantList& list, const foveal_context& context) const;

 private:
  uint64_t hash(const VariantList& list, InstructionSet instruction_set) const;
  size_t search(const VariantList& list, const foveal_context& context) const;
  const Tuned* nearest(const VariantList& list, const foveal_context& context) const;

  Type type_;
  Signature signature_{};
  size_t compared_ = 0;
  std::array<std::string_view, 32> traits_;
  size_t count_ = 0;
  Tag demanded_;
};

// A tool's stand-in for dispatch: the tuner's runner tries variants from outside the build with
// one, and foveal_describe notes what a front would run.
class Substitute {
 public:
  struct Pick {
    const Variant* variant = nullptr;  // Null leaves the choice to dispatch.
    void* entry = nullptr;
  };

  virtual ~Substitute() = default;
  virtual Pick pick(std::string_view kernel, const Choice& choice) = 0;
  // Whether `pick` would find a variant of its own.
  virtual bool serves(std::string_view kernel, const Choice& choice) = 0;
};

extern const char* const kVariantNames[];  // Ends with null.
extern const std::array<bool, kInstructionSets> kInstructionSetBuilt;

}  // namespace foveal
