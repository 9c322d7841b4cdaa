#include "tests/support/backend.h"

#include <cstdlib>

#include "tests/support/allocator.h"

foveal_context_options BackendTest::context_options() const {
  foveal_context_options options = defaults(foveal_context_options_init);
  options.device = device();
  options.threads = 3;  // Enough to split work the same way on any machine.
  return options;
}

Context BackendTest::open_twin(const foveal_context_options& settings) const {
  foveal_context* twin = nullptr;
  EXPECT_OK(foveal_context_create(&settings, &twin));
  if (!on_gpu()) {
    EXPECT_OK(foveal_context_set_instruction_set(twin, GetParam()));
  }
  return {twin, foveal_context_destroy};
}

void BackendTest::SetUp() {
  const foveal_context_options options = context_options();
  const foveal_status status = foveal_context_create(&options, &context_);
  if (status == FOVEAL_DEVICE_UNAVAILABLE && std::getenv("FOVEAL_REQUIRE_GPU") == nullptr) {
    GTEST_SKIP() << foveal_last_error();
  }
  ASSERT_OK(status);
  if (on_gpu()) return;
  const foveal_status chosen = foveal_context_set_instruction_set(context_, GetParam());
  if (chosen == FOVEAL_UNSUPPORTED) GTEST_SKIP() << foveal_last_error();
  ASSERT_OK(chosen);
}

std::vector<std::string> BackendTest::variants_run_by(const std::function<void()>& body) const {
  std::vector<std::string> names;
  const auto trace = [](void* list, const char* name) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
  };
  EXPECT_OK(foveal_context_set_trace(context_, trace, &names));
  body();
  EXPECT_OK(foveal_context_set_trace(context_, nullptr, nullptr));
  return names;
}

size_t BackendTest::peak_scratch(const std::function<void(foveal_context*)>& body) const {
  CountingAllocator allocator(context_);
  body(open_twin(allocator.attached_to(context_options())).get());
  EXPECT_EQ(allocator.live_bytes, 0);
  return allocator.peak_bytes;
}

std::vector<std::string> BackendTest::variants_of(const std::string& kernel) const {
  const std::string prefix = kernel + (on_gpu() ? ".cuda." : ".cpu.");
  std::vector<std::string> names;
  for (size_t index = 0; foveal_variant_name(index) != nullptr; ++index) {
    const std::string name = foveal_variant_name(index);
    // One with an @ serves a single shape of a user's table, on which the tuner checked it.
    if (name.rfind(prefix, 0) == 0 && name.find('@') == std::string::npos) names.push_back(name);
  }
  return names;
}

std::vector<std::string> BackendTest::kernels_run_by(const std::function<void()>& body) const {
  std::vector<std::string> names = variants_run_by(body);
  for (std::string& name : names) name.erase(name.find('.'));
  return names;
}

void BackendTest::for_each_variant(const std::string& kernel,
                                   const std::function<void()>& sweep) const {
  for_each_variant(kernel, [&](const std::string& /*form*/) { sweep(); });
}

void BackendTest::for_each_variant(const std::string& kernel,
                                   const std::function<void(const std::string&)>& sweep,
                                   bool finite) const {
  EXPECT_THAT(variants_of(kernel), testing::Not(testing::IsEmpty()));
  for (const std::string& name : variants_of(kernel)) {
    if ((name.find("_finite") != std::string::npos) != finite) continue;
    SCOPED_TRACE(name);
    swept_variant_ = name;
    ASSERT_OK(foveal_context_prefer_variant(context_, name.c_str()));
    size_t start = 0;
    for (int part = 0; part < 3; ++part) start = name.find('.', start) + 1;  // KERNEL.DEVICE.TYPE.
    const std::string form = name.substr(start, name.find('.', start) - start);
    EXPECT_THAT(variants_run_by([&] { sweep(form); }), testing::Contains(name))
        << "no case can use this variant";
  }
  ASSERT_OK(foveal_context_prefer_variant(context_, nullptr));
}

std::vector<std::pair<int, int>> tail_sizes() {
  std::vector<std::pair<int, int>> sizes{{1, 1}, {67, 67}};
  for (int height = 1; height <= 67; ++height) sizes.emplace_back(height, 68 - height);
  return sizes;
}
