#include "runtime/core/variant.h"

#include <algorithm>
#include <cstring>

#include "runtime/core/context.h"
#include "runtime/core/error.h"

namespace foveal {
namespace {

template <typename Test>
bool any_tag(std::string_view form, Test test) {
  for (size_t end = 0; end != std::string_view::npos;
       form.remove_prefix(std::min(end, form.size() - 1) + 1)) {
    end = form.find('_');
    if (test(form.substr(0, end))) return true;
  }
  return false;
}

}  // namespace

bool has_tag(const Variant& variant, Tag tag) {
  return any_tag(variant.form, [&](std::string_view own) { return own == tag.text; });
}

Choice& Choice::shape(std::initializer_list<int64_t> numbers, size_t compared) {
  std::copy(numbers.begin(), numbers.end(), signature_.begin());
  compared_ = std::min(compared, numbers.size());
  return *this;
}

// Distance is the product of the ratios between two signatures. Past the limit a row says little
// about the call, and its tile may not even fit.
const Tuned* Choice::nearest(const VariantList& list, const foveal_context& context) const {
  constexpr double kFurthest = 16;
  const int32_t device = context.options.device.type;
  const Tuned* best = nullptr;
  double least = 0;
  for (const Tuned* row = list.tuned; row != list.tuned + list.tuned_count; ++row) {
    if ((device == FOVEAL_CPU && row->instruction_set != context.instruction_set) ||
        context.device->name() != row->device_name) {
      continue;
    }
    double distance = 1;
    for (size_t i = 0; i < compared_; ++i) {
      const auto [low, high] = std::minmax(signature_[i], row->signature[i]);
      distance *= static_cast<double>(high) / low;
    }
    if (distance > kFurthest || !accepts(list.variants[row->variant], device)) continue;
    if (row->signature == signature_) return row;
    if (best == nullptr || distance < least) best = row, least = distance;
  }
  return best;
}

bool Choice::accepts(const Variant& variant, int32_t device) const {
  const auto* end = traits_.begin() + count_;
  const auto is_false = [&](std::string_view tag) {
    return std::find(traits_.begin(), end, tag) == end;
  };
  return variant.device == device && variant.type == type_ &&
         (variant.only_for == nullptr || *variant.only_for == signature_) &&
         (demanded_.text.empty() || has_tag(variant, demanded_)) &&
         !any_tag(variant.form, is_false);
}

bool Choice::accepts_any(const Variant* variants, size_t count, int32_t device) const {
  return std::any_of(variants, variants + count,
                     [&](const Variant& variant) { return accepts(variant, device); });
}

uint64_t Choice::hash(const VariantList& list, InstructionSet instruction_set) const {
  auto sum = reinterpret_cast<uint64_t>(list.variants);
  const auto mix = [&](uint64_t value) {
    sum = ((sum ^ value) + (sum >> 32)) * 0x9e3779b97f4a7c15;
  };
  mix(static_cast<uint64_t>(type_) << 8 | static_cast<uint64_t>(instruction_set));
  for (const int32_t number : signature_) mix(number);
  const std::hash<std::string_view> of_text;
  for (size_t i = 0; i < count_; ++i) mix(of_text(traits_.at(i)));
  mix(of_text(demanded_.text));
  return sum;
}

// Searching a long list takes as long as launching a kernel on a GPU.
size_t Choice::pick(const VariantList& list, const foveal_context& context) const {
  constexpr uint64_t kIndexMask = 0xffff;
  if (list.tuned_count == 0 || context.preferred_variant != nullptr) return search(list, context);
  const uint64_t question = hash(list, context.instruction_set) & ~kIndexMask;
  std::atomic<uint64_t>& slot = context.picks.at((question >> 32) % context.picks.size());
  const uint64_t known = slot.load(std::memory_order_relaxed) ^ question;
  if (known < list.count && accepts(list.variants[known], context.options.device.type))
    return known;
  const size_t index = search(list, context);
  slot.store(question | index, std::memory_order_relaxed);
  return index;
}

size_t Choice::search(const VariantList& list, const foveal_context& context) const {
  const int32_t device = context.options.device.type;
  if (context.preferred_variant != nullptr) {
    for (size_t index = 0; index < list.count; ++index) {
      const Variant& variant = list.variants[index];
      if (std::strcmp(variant.name, context.preferred_variant) == 0 && accepts(variant, device)) {
        return index;
      }
    }
  }
  if (const Tuned* row = nearest(list, context)) return row->variant;
  for (size_t index = 0; index < list.count; ++index) {
    if (accepts(list.variants[index], device)) return index;
  }
  fail(FOVEAL_INTERNAL_ERROR, "this build has no variant of ", list.kernel, " for type ", type_);
}

}  // namespace foveal
