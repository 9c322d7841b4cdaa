// Scratch that cannot be had, or that the caller's allocator gets wrong.
#include "tests/ops/spot/fixture.h"
#include "tests/support/allocator.h"
#include "tests/support/case.h"

namespace {

class ScratchFault : public SpotFixture {
 protected:
  // Refuses each allocation of `call` in turn, and tells how many there are.
  int fail_each_allocation(const std::function<foveal_status(foveal_context*)>& call,
                           const std::function<void(foveal_context*)>& expect_it_works) {
    CountingAllocator allocator{context()};
    const Context own = open_twin(allocator.attached_to(context_options()));
    for (int k = 0; !HasFailure(); ++k) {
      SCOPED_TRACE("allocation " + std::to_string(k) + " fails");
      allocator.until_failure = k;
      const foveal_status status = call(own.get());
      EXPECT_EQ(allocator.live_bytes, 0);
      if (allocator.until_failure >= 0) return k;
      EXPECT_REFUSED(status, FOVEAL_OUT_OF_MEMORY, "allocator refused");
      expect_it_works(own.get());
    }
    return 0;
  }
};

TEST_P(ScratchFault, EachAllocationOfEachOperationMayFail) {
  int failures = 0;
  for_each_case({context(), device(), 1000}, 12, [&](Case& one) {
    ASSERT_OK(one.run(context()));
    one.check();
    const std::vector<unsigned char> right = one.output_bytes();
    failures += fail_each_allocation([&](foveal_context* own) { return one.run(own); },
                                     [&](foveal_context* own) {
                                       one.poison_outputs();
                                       EXPECT_OK(one.run(own));
                                       EXPECT_TRUE(one.output_bytes() == right);
                                     });
  });
  EXPECT_GT(failures, 100);
}

// Only this size has long rows to select from, and several strips and tiles to join.
TEST_P(ScratchFault, EachAllocationOfALargeSpotMayFail) {
  const Tensor images = upload(scene(1, {1030, 1030}));
  const Outputs expected = spot(images);
  const Outputs actual = poisoned_outputs(images);
  const auto call = [&](foveal_context* own) { return run(own, images, actual); };
  const int failures = fail_each_allocation(call, [&](foveal_context* own) {
    actual.patches.poison();
    EXPECT_OK(call(own));
    EXPECT_TRUE(actual.patches.read_bytes() == expected.patches.read_bytes());
  });
  EXPECT_GT(failures, 5);
  expect_same(actual, expected);
}

// Each image of this batch is the same one, and their dense copy would take 512 TiB.
TEST_P(ScratchFault, MoreThanTheDeviceHasIsAnError) {
  const Tensor images = upload(Floats({1}, {1})).view({1 << 17, 1 << 15, 1 << 15}, {0, 0, 0});
  const Tensor count = poisoned<int32_t>({1 << 17});
  foveal_label_outputs outputs = defaults(foveal_label_outputs_init);
  outputs.count = count;
  EXPECT_REFUSED(foveal_label(context(), images, &outputs, nullptr), FOVEAL_OUT_OF_MEMORY,
                 "could not allocate");
  EXPECT_OK(foveal_label(context(), images.view({1 << 17, 1, 1}, {0, 0, 0}), &outputs, nullptr));
  EXPECT_THAT(count.read<int32_t>().values, testing::Each(1));
}

TEST_P(ScratchFault, MemoryThatKernelsCannotUseIsGivenBack) {
  struct Lender {
    alignas(256) std::array<char, 512> host{};
    size_t offset = 0;
    int lent = 0;
  } lender;
  foveal_context_options settings = context_options();
  settings.user_data = &lender;
  settings.allocate = [](void* self, size_t /*bytes*/, void* /*stream*/) -> void* {
    auto& from = *static_cast<Lender*>(self);
    ++from.lent;
    return &from.host.at(from.offset);
  };
  settings.release = [](void* self, void* /*memory*/, void* /*stream*/) {
    --static_cast<Lender*>(self)->lent;
  };
  const Context own = open_twin(settings);
  const Tensor images = upload(Floats({8, 8}));
  const Outputs outputs = poisoned_outputs(images);
  if (on_gpu()) EXPECT_REFUSED(run(own.get(), images, outputs), FOVEAL_OUT_OF_MEMORY, "not CUDA's");
  lender.offset = 128;
  EXPECT_REFUSED(run(own.get(), images, outputs), FOVEAL_OUT_OF_MEMORY, "not aligned");
  EXPECT_EQ(lender.lent, 0);
}

ON_EVERY_BACKEND(ScratchFault);

}  // namespace
