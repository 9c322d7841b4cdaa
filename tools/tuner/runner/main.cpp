// Checks and times candidates for tools/tuner. It needs no Halide, and a crash costs only itself.
//
//   foveal_measure DEVICE THREADS INSTRUCTION_SET                   describes the device
//   foveal_measure DEVICE THREADS INSTRUCTION_SET KERNEL NAME=1x2 ...  serves these lines:
//     which                            the variant that this build's dispatch takes
//     reference VARIANT                keeps its result to compare with
//     time VARIANT                     one of this build's
//     time VARIANT FORM STEM FUNCTION  a candidate in STEM.so, and for CUDA STEM.fatbin
// An answer is "ok ..." or "rejected REASON".
#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>
#include <iterator>
#include <list>
#include <set>
#include <sstream>

#include "runtime/core/context.h"
#include "tools/tuner/runner/ceilings.h"
#include "tools/tuner/runner/workload.h"

namespace runner {
namespace {

using support::check;
using support::Raster;
using Words = std::vector<std::string>;

constexpr size_t kPastCache = size_t{128} << 20;
constexpr size_t kMostSets = 64;

Words split(const std::string& text, char separator) {
  Words words;
  std::istringstream stream(text);
  for (std::string word; std::getline(stream, word, separator);) words.push_back(word);
  return words;
}

// Never unloaded: the driver keeps pointers into its GPU code.
struct Candidate {
  Words words;
  std::vector<unsigned char> gpu_code;
  foveal::cuda::Module module{};
  foveal::Trial trial{};
};

class Bench {
 public:
  Bench(const support::Device& device, std::string kernel, const Description& description)
      : device_(device),
        kernel_(std::move(kernel)),
        first_(make_workload(device, kernel_, description)),
        result_(first_.output.download()),
        poison_(result_) {
    std::fill(poison_.bytes.begin(), poison_.bytes.end(), 0xff);
    calls_.push_back(first_.call);
    while (calls_.size() < std::min(kPastCache / first_.bytes + 1, kMostSets)) {
      calls_.push_back(make_workload(device, kernel_, description).call);
    }
    for (const support::Call& call : calls_) call();
  }

  std::string answer(const Words& words) {
    device_.context()->trial = nullptr;
    if (words.size() > 2) load(words);
    check(foveal_context_prefer_variant(device_.context(),
                                        words.size() == 2 ? words[1].c_str() : nullptr));
    std::string taken = run_once();
    if (words.at(0) == "which") return taken;
    if (taken != words.at(1)) throw std::runtime_error("the call took " + taken + " instead");
    if (words[0] == "reference") {
      reference_ = first_.output.download();
      const auto* values = reference_.as<float>();
      const auto [low, high] = std::minmax_element(values, values + reference_.size());
      tolerance_ = kernel_ == "quantile" ? 0 : 1e-5F * std::max(-*low, *high);
      return "";
    }
    first_.output.download(result_);
    compare(result_);
    std::ostringstream seconds;
    seconds << median_seconds();
    return seconds.str();
  }

 private:
  void load(const Words& words) {
    Candidate& candidate = candidates_.emplace_back();
    candidate.words = words;
    const std::string& stem = words.at(3);
    void* library = dlopen((stem + ".so").c_str(), RTLD_NOW);
    void* entry = library != nullptr ? dlsym(library, words.at(4).c_str()) : nullptr;
    if (entry == nullptr) throw std::runtime_error(dlerror());
    std::ifstream file(stem + ".fatbin", std::ios::binary);
    candidate.gpu_code.assign(std::istreambuf_iterator<char>(file), {});
    candidate.module.image = candidate.gpu_code.data();
    const std::string element = split(words[1], '.').at(2);  // Of KERNEL.DEVICE.TYPE.FORM.
    const foveal::Type type = element == "uint8"    ? foveal::Type::kUint8
                              : element == "uint16" ? foveal::Type::kUint16
                                                    : foveal::Type::kFloat32;
    candidate.trial = {kernel_.c_str(),
                       {candidate.words[1].c_str(), device_.location().type, type,
                        candidate.words[2].c_str(), &candidate.module, nullptr},
                       entry};
    device_.context()->trial = &candidate.trial;
  }

  // Into an output of NaN, so that an element left unwritten shows. Gives the variants that ran.
  std::string run_once() {
    first_.output.upload(poison_);
    taken_.clear();
    const auto trace = [](void* set, const char* name) {
      static_cast<std::set<std::string>*>(set)->insert(name);
    };
    check(foveal_context_set_trace(device_.context(), trace, &taken_));
    first_.call();
    check(foveal_context_set_trace(device_.context(), nullptr, nullptr));
    std::string names;
    for (const std::string& name : taken_) {
      if (name.rfind(kernel_ + ".", 0) == 0) names += (names.empty() ? "" : " ") + name;
    }
    return names;
  }

  // Element by element, so that one wrong value at a tile's edge is not lost in a norm.
  void compare(const Raster& result) const {
    if (reference_.size() != result.size()) throw std::runtime_error("there is no reference");
    const auto* actual = result.as<float>();
    const auto* expected = reference_.as<float>();
    for (size_t i = 0, count = result.size(); i < count; ++i) {
      if (std::abs(actual[i] - expected[i]) <= tolerance_) continue;
      std::ostringstream text;
      text << "wrong result: element " << i << " is " << result.value(i) << ", not "
           << reference_.value(i);
      throw std::runtime_error(text.str());
    }
  }

  double median_seconds() const {
    const bool on_gpu = device_.location().type == FOVEAL_CUDA;
    const double budget = on_gpu ? 0.01 / static_cast<double>(calls_.size()) : 0.1;
    const support::Timer timer = make_timer(device_, calls_);
    std::vector<double> times;
    double spent = 0;
    while (times.size() < 3 || (spent < budget && times.size() < 1000)) {
      spent += times.emplace_back(timer());
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  }

  const support::Device& device_;
  const std::string kernel_;
  const Workload first_;
  Raster result_, poison_;  // Kept, because touching fresh memory costs more than the copies.
  std::vector<support::Call> calls_;
  Raster reference_;
  float tolerance_ = 0;
  std::set<std::string> taken_;
  std::list<Candidate> candidates_;
};

void run(const Words& arguments) {
  const support::Device device(arguments.at(0), std::stoi(arguments.at(1)));
  if (arguments.at(0) == "cpu")
    check(foveal_context_set_instruction_set(device.context(), arguments.at(2).c_str()));
  if (arguments.size() == 3) {
    const Ceilings ceilings = measure_ceilings(device);
    std::cout << "ok " << ceilings.bytes_per_second << ' ' << ceilings.flops << ' '
              << device.context()->device->name() << '\n';
    return;
  }
  Description description;
  for (size_t i = 4; i < arguments.size(); ++i) {
    const Words pair = split(arguments[i], '=');
    for (const std::string& number : split(pair.at(1), 'x'))
      description[pair[0]].push_back(std::stoll(number));
  }
  Bench bench(device, arguments.at(3), description);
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

int main(int argc, char** argv) {
  try {
    runner::run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::cout << "rejected " << error.what() << '\n';
    return 1;
  }
}
