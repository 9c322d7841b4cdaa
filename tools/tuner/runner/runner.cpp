// Checks and times candidates for tools/tuner. It needs no Halide, and a crash costs only itself.
//
//   foveal_runner DEVICE THREADS INSTRUCTION_SET                   describes the device
//   foveal_runner DEVICE THREADS INSTRUCTION_SET KERNEL WORD...    serves these lines:
//     which                            the variant that this build's dispatch takes
//     reference VARIANT                keeps its result to compare with
//     time VARIANT                     one of this build's
//     time VARIANT FORM STEM FUNCTION  a candidate in STEM.so, and for CUDA STEM.fatbin
// An answer is "ok ..." or "rejected REASON".
#include "tools/tuner/runner/runner.h"

#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <iostream>
#include <iterator>
#include <list>
#include <set>
#include <sstream>

#include "runtime/core/context.h"
#include "tools/shapes/workload.h"
#include "tools/support/device.h"
#include "tools/support/text.h"
#include "tools/support/timer.h"
#include "tools/tuner/runner/ceilings.h"

namespace runner {
namespace {

using foveal::check;
using support::split;
using Words = std::vector<std::string>;

constexpr size_t kPastCache = size_t{128} << 20;
constexpr size_t kMostSets = 64;

// With any substitute, a front keeps to the kernel that is being tuned.
struct NoCandidate : foveal::Substitute {
  Pick pick(std::string_view /*kernel*/, const foveal::Choice& /*choice*/) override { return {}; }
  bool serves(std::string_view /*kernel*/, const foveal::Choice& /*choice*/) override {
    return false;
  }
};

// Never unloaded: the driver keeps pointers into its GPU code.
class Candidate : public foveal::Substitute {
 public:
  // `words` are those of its request.
  Candidate(const Words& words, int32_t device) : words_(words), name_(split(words.at(1), '.')) {
    const std::string& stem = words.at(3);
    void* library = dlopen((stem + ".so").c_str(), RTLD_NOW);
    entry_ = library != nullptr ? dlsym(library, words.at(4).c_str()) : nullptr;
    if (entry_ == nullptr) throw std::runtime_error(dlerror());
    std::ifstream file(stem + ".fatbin", std::ios::binary);
    gpu_code_.assign(std::istreambuf_iterator<char>(file), {});
    module_.image = gpu_code_.data();
    const foveal::TypeRow* type = foveal::find_type(name_.at(2));
    if (type == nullptr) throw std::runtime_error("no type is named " + name_[2]);
    variant_ = {words_[1].c_str(), device, type->type, words_[2].c_str(), &module_, nullptr};
  }

  Pick pick(std::string_view kernel, const foveal::Choice& choice) override {
    return serves(kernel, choice) ? Pick{&variant_, entry_} : Pick{};
  }
  bool serves(std::string_view kernel, const foveal::Choice& choice) override {
    return kernel == name_[0] && choice.accepts(variant_, variant_.device);
  }

 private:
  Words words_, name_;  // A name is KERNEL.DEVICE.TYPE.FORM, and then the schedule.
  std::vector<unsigned char> gpu_code_;
  foveal::cuda::Module module_{};
  foveal::Variant variant_{};
  void* entry_;
};

shapes::Workload workload_on(foveal::Context& context, const Words& shape) {
  const auto make = [&](const std::string& /*name*/, const foveal_spec& spec,
                        const shapes::Fill& fill) {
    foveal::Tensor tensor = context.allocate(spec);
    if (!fill) return tensor;
    std::vector<std::byte> elements(tensor.size() * spec.dtype.bits / 8);
    fill(elements.data(), elements.size());
    check(
        foveal_copy_to_device(context.get(), tensor.get()->data, elements.data(), elements.size()));
    return tensor;
  };
  return shapes::make_workload(context, shape, make);
}

class Bench {
 public:
  Bench(foveal::Context& context, const Words& shape)
      : context_(context),
        kernel_(shape.at(0)),
        first_(workload_on(context, shape)),
        type_(foveal::find_type(first_.output.get()->dtype)->type),
        result_(first_.output.size() * foveal::size_of(type_)),
        poison_(result_.size(), std::byte{0xff}) {
    calls_.push_back(first_.call);
    while (calls_.size() < std::min(kPastCache / first_.bytes + 1, kMostSets)) {
      calls_.push_back(workload_on(context, shape).call);
    }
    for (const support::Call& call : calls_) call();
  }

  std::string answer(const Words& words) {
    foveal::Substitute*& substitute = context_.get()->substitute;
    substitute = words.at(0) == "which" ? nullptr : &no_candidate_;
    if (words.size() > 2) substitute = &candidates_.emplace_back(words, context_.device().type);
    check(foveal_context_prefer_variant(context_.get(),
                                        words.size() == 2 ? words[1].c_str() : nullptr));
    std::string taken = run_once();
    if (words.at(0) == "which") return taken;
    // The tuner takes tensor cores for granted. Without them, the GPU's own default stands in.
    const bool stands_in = words.size() == 2 && words[1].find(".tensor") != std::string::npos &&
                           context_.get()->device->compute_capability() < 80;
    if (taken != words.at(1) && !stands_in)
      throw std::runtime_error("the call took " + taken + " instead");
    check(foveal_copy_to_host(context_.get(), result_.data(), first_.output.get()->data, bytes()));
    if (words[0] == "reference") {
      reference_ = result_;
      float largest = 0;
      for (size_t i = 0; i < first_.output.size(); ++i)
        largest = std::max(largest, std::abs(value_at(reference_, i)));
      tolerance_ = largest * (kernel_ == "quantile"              ? 0
                              : type_ == foveal::Type::kFloat16  ? 0x1p-10F
                              : type_ == foveal::Type::kBfloat16 ? 0x1p-7F
                                                                 : 1e-5F);
      return "";
    }
    compare();
    std::ostringstream seconds;
    seconds << median_seconds();
    return seconds.str();
  }

 private:
  using Bytes = std::vector<std::byte>;

  size_t bytes() const { return result_.size(); }

  // Of any result but float64.
  float value_at(const Bytes& elements, size_t index) const {
    const size_t size = std::min<size_t>(foveal::size_of(type_), sizeof(float));
    uint32_t bits = 0;
    std::memcpy(&bits, &elements[index * size], size);
    if (type_ == foveal::Type::kFloat16) {
      const bool is_finite = (bits & 0x7c00) != 0x7c00;
      bits = (bits & 0x8000) << 16 | (bits & 0x7fff) << 13 | (is_finite ? 0 : 0x7f800000);
    } else if (type_ == foveal::Type::kBfloat16) {
      bits <<= 16;
    }
    float value = 0;
    std::memcpy(&value, &bits, sizeof value);
    return type_ == foveal::Type::kFloat16 ? value * 0x1p112F : value;
  }

  // Into an output of NaN, so that an element left unwritten shows. Gives the variants that ran.
  std::string run_once() {
    check(
        foveal_copy_to_device(context_.get(), first_.output.get()->data, poison_.data(), bytes()));
    taken_.clear();
    const auto trace = [](void* set, const char* name) {
      static_cast<std::set<std::string>*>(set)->insert(name);
    };
    check(foveal_context_set_trace(context_.get(), trace, &taken_));
    first_.call();
    check(foveal_context_set_trace(context_.get(), nullptr, nullptr));
    std::string names;
    for (const std::string& name : taken_) {
      if (name.rfind(kernel_ + ".", 0) == 0) names += (names.empty() ? "" : " ") + name;
    }
    return names;
  }

  // Element by element, so that one wrong value at a tile's edge is not lost in a norm.
  void compare() const {
    if (reference_.size() != result_.size()) throw std::runtime_error("there is no reference");
    if (type_ == foveal::Type::kFloat64) {  // Quantiles, which are exact.
      if (std::memcmp(result_.data(), reference_.data(), bytes()) == 0) return;
      throw std::runtime_error("wrong result: its bits are not the reference's");
    }
    for (size_t i = 0; i < first_.output.size(); ++i) {
      const float own = value_at(result_, i), right = value_at(reference_, i);
      if (std::abs(own - right) <= tolerance_) continue;
      std::ostringstream text;
      text << "wrong result: element " << i << " is " << own << ", not " << right;
      throw std::runtime_error(text.str());
    }
  }

  double median_seconds() const {
    const bool on_gpu = context_.device().type == FOVEAL_CUDA;
    const double budget = on_gpu ? 0.01 / static_cast<double>(calls_.size()) : 0.1;
    const support::Timer timer = support::make_timer(context_, calls_);
    std::vector<double> times;
    double spent = 0;
    while (times.size() < 3 || (spent < budget && times.size() < 1000)) {
      spent += times.emplace_back(timer());
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  }

  foveal::Context& context_;
  const std::string kernel_;
  const shapes::Workload first_;
  const foveal::Type type_;
  Bytes result_, poison_;  // Kept, because touching fresh memory costs more than the copies.
  std::vector<support::Call> calls_;
  Bytes reference_;
  float tolerance_ = 0;
  std::set<std::string> taken_;
  NoCandidate no_candidate_;
  std::list<Candidate> candidates_;
};

void run(const Words& arguments) {
  foveal::Context context = support::open_device(arguments.at(0), std::stoi(arguments.at(1)));
  if (arguments.at(0) == "cpu")
    check(foveal_context_set_instruction_set(context.get(), arguments.at(2).c_str()));
  if (arguments.size() == 3) {
    const Ceilings ceilings = measure_ceilings(context);
    std::cout << "ok " << ceilings.bytes_per_second << ' ' << ceilings.flops << ' '
              << context.device_name() << '\n';
    return;
  }
  Bench bench(context, {arguments.begin() + 3, arguments.end()});
  for (std::string line; std::getline(std::cin, line); std::cout.flush()) {
    try {
      const std::string answer = bench.answer(split(line, ' '));
      std::cout << "ok " << answer << '\n';
    } catch (const std::runtime_error& error) {
      std::cout << "rejected " << error.what() << '\n';
    }
  }
}

}  // namespace
}  // namespace runner

int fvl_run_candidates(int argc, char** argv) {
  try {
    runner::run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::cout << "rejected " << error.what() << '\n';
    return 1;
  }
}
