// Runs the library's own fronts on a shape, with no kernels and no memory, and prints what they
// would run. The build, the tuner and foveal_add_kernel ask it, and so hold no copy of dispatch.
//
//   foveal_describe cpu|cuda|turing first|all OPERATION WORD...
//
// `turing` is a GPU without the tensor cores that foveal uses.
// With `first` it stops at the first call of the kernel OPERATION. Its input lists what dispatch
// may choose among, in order of preference, as lines of
//   KERNEL TYPE FORM                         a variant
//   KERNEL TYPE FORM near|only NUMBER...     a row of a tuning table, with its signature
// Each line of its output is a JSON object: a tensor, a call of a kernel, or the workload's floor,
// which also parts the calls that set it up from those that it repeats.
#include <HalideRuntime.h>

#include <cstdlib>
#include <deque>
#include <iomanip>
#include <iostream>
#include <map>

#include "kernels/all.h"
#include "runtime/core/context.h"
#include "tools/shapes/words.h"
#include "tools/shapes/workload.h"

namespace {

using foveal::Variant;
using Texts = std::vector<std::string>;

template <typename Items>
std::string json_list(const Items& items, const std::string& quote = "") {
  return "[" + quote + support::joined(items, quote + ", " + quote) + quote + "]";
}

// Memory that is never touched. Its addresses lie far apart, so that each tells its tensor.
constexpr int kAddressBits = 40;

void* reserve(const std::string& name, const char* type, const foveal::Shape& shape) {
  static uintptr_t count = 0;
  std::cout << R"({"tensor": )" << std::quoted(name) << R"(, "type": )" << std::quoted(type)
            << R"(, "shape": )" << json_list(shape) << "}\n";
  return reinterpret_cast<void*>(++count << kAddressBits);  // NOLINT(performance-no-int-to-ptr)
}

int compute_capability_on_paper = 0;

class PaperDevice : public foveal::Device {
 public:
  const std::string& name() const override { return name_; }
  int multiprocessors() const override { return 1; }
  int compute_capability() const override { return compute_capability_on_paper; }
  void* take_scratch(size_t bytes, void* /*stream*/) override { return allocate(bytes); }
  void return_scratch(void* /*memory*/, void* /*stream*/) noexcept override {}
  void zero(void* /*memory*/, size_t /*bytes*/, void* /*stream*/) override {}
  void fill(float* /*memory*/, float /*value*/, size_t /*count*/, void* /*stream*/) override {}
  void* allocate(size_t bytes) override {
    return reserve("", "uint8", {static_cast<int64_t>(bytes)});
  }
  void free(void* /*memory*/) override {}
  void copy_and_wait(void* /*to*/, const void* /*from*/, size_t /*bytes*/,
                     void* /*stream*/) override {}
  void wait(void* /*stream*/) override {}

 private:
  std::string name_;
};

void print(const halide_buffer_t* buffer) {
  const uintptr_t address = buffer->device + reinterpret_cast<uintptr_t>(buffer->host);
  foveal::Shape extents, strides;
  for (int axis = 0; axis < buffer->dimensions; ++axis) {
    extents.push_back(buffer->dim[axis].extent);
    strides.push_back(buffer->dim[axis].stride);
  }
  const foveal_dtype dtype{static_cast<uint8_t>(buffer->type.code), buffer->type.bits, 1};
  std::cout << R"({"tensor": )" << (address >> kAddressBits) - 1 << R"(, "offset": )"
            << address % (uintptr_t{1} << kAddressBits) << R"(, "type": )"
            << std::quoted(foveal::find_type(dtype)->name) << R"(, "extents": )"
            << json_list(extents) << R"(, "strides": )" << json_list(strides) << "}";
}

void print(void* /*job*/) { std::cout << 0; }
void print(double number) { std::cout << support::number_text(number); }

// In the place of every variant of a kernel.
template <auto kInfo, typename... Arguments>
int print_arguments(const void* /*call*/, Arguments... arguments) {
  size_t index = 0;
  ((std::cout << (index == 0 ? "{" : ", ") << std::quoted(std::string(kInfo().at(index + 1).name))
              << ": ",
    print(arguments), ++index),
   ...);
  std::cout << "}}\n";
  return 0;
}

template <typename Function>
void* erased(Function* entry) {
  return reinterpret_cast<void*>(entry);
}

// What the input lists for one kernel.
struct Offer {
  std::vector<Variant> variants;
  std::vector<foveal::Tuned> rows;
  std::vector<size_t> lines;  // Of each variant.
};

class Notary : public foveal::Substitute {
 public:
  Notary(const foveal_context& context, std::istream& input) : context_(context) {
    for (std::string line; std::getline(input, line);)
      add(lines_.emplace_back(support::split(line, ' ')));
  }

  Pick pick(std::string_view kernel, const foveal::Choice& choice) override {
    if (is_done_) {  // The front would catch an exception.
      std::cout.flush();
      std::_Exit(0);
    }
    is_done_ = kernel == last_kernel;
    const std::string name(kernel);
    const Offer& offer = offers_[name];
    const size_t index = choice.pick({name.c_str(), offer.variants.data(), offer.variants.size(),
                                      offer.rows.data(), offer.rows.size()},
                                     context_);
    std::cout << R"({"kernel": )" << std::quoted(kernel) << R"(, "picked": )" << offer.lines[index]
              << R"(, "traits": )" << json_list(choice.traits(), "\"") << R"(, "signature": )"
              << json_list(choice.signature()) << R"(, "arguments": )";
#define FOVEAL_ROW(name, Name) \
  {#name, erased<decltype(fvl_##name)>(print_arguments<fvl_##name##_argument_info>)},
    const std::map<std::string, void*> entries{FOVEAL_KERNELS(FOVEAL_ROW)};
#undef FOVEAL_ROW
    return {&offer.variants[index], entries.at(name)};
  }

  bool serves(std::string_view kernel, const foveal::Choice& choice) override {
    const std::vector<Variant>& variants = offers_[std::string(kernel)].variants;
    return choice.accepts_any(variants.data(), variants.size(), context_.options.device.type);
  }

  std::string last_kernel;

 private:
  void add(const Texts& words) {
    const foveal::TypeRow* type = foveal::find_type(words.at(1));
    if (type == nullptr) throw std::invalid_argument("no type is named " + words[1]);
    Offer& offer = offers_[words[0]];
    foveal::Signature& signature = signatures_.emplace_back();
    for (size_t i = 4; i < words.size(); ++i) signature.at(i - 4) = std::stoi(words[i]);
    const bool is_row = words.size() > 3;
    if (is_row)
      offer.rows.push_back({"", context_.instruction_set, signature, offer.variants.size()});
    offer.variants.push_back({"", context_.options.device.type, type->type, words.at(2).c_str(),
                              nullptr, is_row && words[3] == "only" ? &signature : nullptr});
    offer.lines.push_back(lines_.size() - 1);
  }

  const foveal_context& context_;
  std::deque<Texts> lines_;
  std::deque<foveal::Signature> signatures_;
  std::map<std::string, Offer> offers_;
  bool is_done_ = false;
};

void describe(const Texts& arguments) {
  foveal::ContextOptions options;
  options.device.type = arguments.at(0) == "cpu" ? FOVEAL_CPU : FOVEAL_CUDA;
  if (arguments[0] != "cpu") compute_capability_on_paper = arguments[0] == "turing" ? 75 : 90;
  foveal::Context context(options);
  Notary notary(*context.get(), std::cin);
  context.get()->substitute = &notary;
  const auto make = [&](const std::string& name, foveal_spec spec, const shapes::Fill& /*fill*/) {
    void* data =
        reserve(name, foveal::find_type(spec.dtype)->name, {spec.shape, spec.shape + spec.ndim});
    return foveal::Tensor({data, options.device, spec.ndim, spec.dtype, spec.shape, nullptr, 0});
  };
  const shapes::Workload workload =
      shapes::make_workload(context, {arguments.begin() + 2, arguments.end()}, make);
  std::cout << R"({"bytes": )" << workload.least_bytes << R"(, "flops": )" << workload.least_flops
            << "}\n";
  if (arguments[1] == "first") notary.last_kernel = arguments[2];
  workload.call();
}

}  // namespace

// The linker takes these, and so leaves out the library's devices and tables.
namespace foveal {
std::unique_ptr<Device> open_cpu() { return std::make_unique<PaperDevice>(); }
std::unique_ptr<Device> open_cuda(int /*ordinal*/) { return open_cpu(); }
const char* const kVariantNames[]{nullptr};
const std::array<bool, kInstructionSets> kInstructionSetBuilt{true};
#define FOVEAL_ROW(name, Name) \
  const Kernel<decltype(fvl_##name)> kernels::Name{{#name, nullptr, 0, nullptr, 0}, nullptr};
FOVEAL_KERNELS(FOVEAL_ROW)
#undef FOVEAL_ROW
}  // namespace foveal

int main(int argc, char** argv) {
  try {
    describe({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
