// Each call to the CUDA driver fails in turn. The driver is a mock, so no result is computed.
#include "tests/faults/mock_driver.h"
#include "tests/support/allocator.h"
#include "tests/support/case.h"

// From embedded/scratch.c.
extern "C" void* open_embedded_runtime();
extern "C" int take_two_embedded_blocks(void* runtime, uint64_t* addresses);
extern "C" void close_embedded_runtime(void* runtime);

namespace {

class DriverFault : public BackendTest {
 protected:
  void TearDown() override {
    mock_driver.has_pools = true;
    mock_driver.is_busy = false;
    mock_driver.capture = 0;
    BackendTest::TearDown();
  }

  void fail_each_driver_call();

  // Leaves out plans, whose making waits.
  template <typename Body>
  void for_each_queued_case(Body body) {
    for (const auto& [name, make] : kOperations) {
      if (make == conv_plan_case) continue;
      for (uint64_t seed = 0; seed < 10; ++seed) {
        SCOPED_TRACE(std::string(name) + " with seed " + std::to_string(seed));
        const std::unique_ptr<Case> one = make({context(), device(), seed});
        const MockDriver before = mock_driver;
        body(*one, open_twin(context_options()).get());
        EXPECT_EQ(mock_driver.allocations, before.allocations);
        EXPECT_EQ(mock_driver.events, before.events);
      }
    }
  }

  // How many blocks the call allocates.
  static int added_by(Case& one, foveal_context* own) {
    const MockDriver before = mock_driver;
    EXPECT_OK(one.run(own));
    EXPECT_EQ(mock_driver.waits, before.waits);
    return mock_driver.allocations - before.allocations;
  }
};

void DriverFault::fail_each_driver_call() {
  const foveal_context_options settings = context_options();
  int failures = 0;
  for_each_case({context(), device(), 8000}, 20, [&](Case& one) {
    for (int k = 0; !HasFailure(); ++k, ++failures) {
      SCOPED_TRACE("driver call " + std::to_string(k) + " fails");
      const MockDriver before = mock_driver;
      mock_driver.until_failure = k;
      foveal_context* own = nullptr;
      foveal_status status = foveal_context_create(&settings, &own);
      if (own != nullptr) status = one.run(own);
      const bool has_failed = std::exchange(mock_driver.until_failure, -1) < 0;
      // Memory cannot be freed in a context that the driver refuses to enter.
      const bool is_stuck =
          has_failed &&
          testing::Value(foveal_last_error(), testing::StartsWith("foveal_conv_plan_destroy"));
      // An allocation is tried again once idle blocks are freed, which waits.
      const bool has_recovered =
          !mock_driver.has_pools && status == FOVEAL_OK && mock_driver.waits > before.waits;
      if (has_failed && !has_recovered) {
        EXPECT_THAT(status, testing::AnyOf(FOVEAL_DEVICE_ERROR, FOVEAL_OUT_OF_MEMORY));
        EXPECT_THAT(foveal_last_error(), testing::HasSubstr("the mock's failure"));
        status = own == nullptr ? FOVEAL_OK : one.run(own);
      }
      EXPECT_OK(status);
      foveal_context_destroy(own);
      EXPECT_EQ(mock_driver.allocations, before.allocations + (is_stuck ? 1 : 0));
      EXPECT_FALSE(mock_driver.keeps_scratch);
      EXPECT_EQ(mock_driver.entered_contexts, 0);
      EXPECT_EQ(mock_driver.capture_mode, 0);
      if (!has_failed) break;
    }
  });
  EXPECT_GT(failures, 2000);
}

TEST_P(DriverFault, EachDriverCallOfEachOperationMayFail) { fail_each_driver_call(); }

TEST_P(DriverFault, EachDriverCallMayFailWithoutPools) {
  mock_driver.has_pools = false;
  fail_each_driver_call();
}

TEST_P(DriverFault, WithoutPoolsAStreamKeepsItsScratchAndNothingWaits) {
  mock_driver.has_pools = false;
  int blocks = 0;
  for_each_queued_case([&](Case& one, foveal_context* own) {
    std::array<char, 2> streams{};
    mock_driver.is_busy = true;
    const int needed = added_by(one, own);
    blocks += needed;
    EXPECT_EQ(added_by(one, own), 0);
    ASSERT_OK(foveal_context_set_stream(own, &streams.at(0)));
    EXPECT_EQ(added_by(one, own), needed) << "the first stream still uses its scratch";
    mock_driver.is_busy = false;
    ASSERT_OK(foveal_context_set_stream(own, &streams.at(1)));
    EXPECT_EQ(added_by(one, own), 0);
  });
  EXPECT_GT(blocks, 50);
}

TEST_P(DriverFault, WithoutPoolsIdleScratchGivesWayToAnAllocation) {
  mock_driver.has_pools = false;
  for_each_queued_case([&](Case& one, foveal_context* own) {
    if (added_by(one, own) == 0) return;
    const int most = std::exchange(mock_driver.most_allocations, mock_driver.allocations);
    void* memory = nullptr;
    EXPECT_OK(foveal_allocate(own, 1, &memory));
    EXPECT_OK(foveal_free(own, memory));
    mock_driver.most_allocations = most;
  });
}

TEST_P(DriverFault, AGraphHasNoAllocationNodesAndOwnsItsScratch) {
  for (const bool has_pools : {true, false}) {
    mock_driver.has_pools = has_pools;
    for_each_queued_case([&](Case& one, foveal_context* own) {
      mock_driver.capture = 1;
      const int needed = added_by(one, own);
      EXPECT_EQ(added_by(one, own), 0) << "one graph's calls follow each other";
      mock_driver.capture = 2;
      EXPECT_EQ(added_by(one, own), needed) << "the first graph still has its scratch";
      mock_driver.capture = 0;
      EXPECT_EQ(added_by(one, own), has_pools ? 0 : needed);
      mock_driver.destroy_graphs();
      for (const int capture : {3, 4}) {
        mock_driver.capture = capture;
        EXPECT_EQ(added_by(one, own), 0) << "the first two have given theirs back";
      }
      mock_driver.capture = 0;
      mock_driver.destroy_graphs();
    });
  }
  EXPECT_EQ(mock_driver.allocation_nodes, 0);
}

TEST_P(DriverFault, AFixedKernelNeedsNoPools) {
  mock_driver.has_pools = false;
  const MockDriver before = mock_driver;
  void* runtime = open_embedded_runtime();
  ASSERT_NE(runtime, nullptr);
  std::array<uint64_t, 2> first{}, again{}, captured{};
  EXPECT_EQ(take_two_embedded_blocks(runtime, first.data()), 0);
  EXPECT_EQ(take_two_embedded_blocks(runtime, again.data()), 0);
  mock_driver.capture = 1;
  EXPECT_EQ(take_two_embedded_blocks(runtime, captured.data()), 0);
  mock_driver.capture = 0;
  EXPECT_NE(first[0], first[1]);
  EXPECT_THAT(again, testing::UnorderedElementsAreArray(first));
  EXPECT_THAT(captured, testing::Each(testing::Not(testing::AnyOfArray(first))));
  EXPECT_EQ(mock_driver.waits, before.waits);
  close_embedded_runtime(runtime);
  EXPECT_EQ(mock_driver.allocations, before.allocations);
  EXPECT_EQ(mock_driver.events, before.events);
}

TEST_P(DriverFault, ARefusedAllocationLeaksNoOther) {
  int refusals = 0;
  for_each_case({context(), device(), 1000}, 12, [&](Case& one) {
    CountingAllocator allocator{context()};
    const Context own = open_twin(allocator.attached_to(context_options()));
    for (int k = 0; allocator.until_failure < 0 && !HasFailure(); ++k, ++refusals) {
      allocator.until_failure = k;
      const foveal_status status = one.run(own.get());
      EXPECT_EQ(status, allocator.until_failure < 0 ? FOVEAL_OUT_OF_MEMORY : FOVEAL_OK);
      EXPECT_EQ(allocator.live_bytes, 0) << "allocation " << k << " was refused";
    }
  });
  EXPECT_GT(refusals, 1000);
}

TEST_P(DriverFault, EveryLaunchHasAShapeThatAGpuTakes) {
  const int before = mock_driver.launches;
  for_each_case({context(), device(), 0}, 200, [&](Case& one) { EXPECT_OK(one.run(context())); });
  EXPECT_GT(mock_driver.launches - before, 2000);
}

TEST_P(DriverFault, AHostPointerIsRefusedBeforeAnyLaunch) {
  std::array<float, 3> row{};
  int64_t length = row.size();
  const foveal_tensor x{row.data(), device(), 1, kFloat32, &length, nullptr, 0};
  const double q = 0.5;
  const int before = mock_driver.launches;
  EXPECT_REFUSED(foveal_quantile(context(), &x, &q, 1, poisoned<float>({1}), nullptr),
                 FOVEAL_INVALID_ARGUMENT, "x.data a host pointer");
  EXPECT_EQ(mock_driver.launches, before);
}

ON_BACKENDS(DriverFault, "cuda");

// In a process of its own, as a driver is opened once.
TEST(OldDriverDeathTest, IsRefusedWithTheVersionNeeded) {
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  const auto open = [] {
    mock_driver.version = 11080;
    foveal_context_options options = defaults(foveal_context_options_init);
    options.device = {FOVEAL_CUDA, 0};
    foveal_context* context = nullptr;
    const foveal_status status = foveal_context_create(&options, &context);
    std::cerr << foveal_last_error();
    std::_Exit(status);
  };
  EXPECT_EXIT(open(), testing::ExitedWithCode(FOVEAL_DEVICE_UNAVAILABLE),
              "is for CUDA 11.8, but this build of foveal needs one for CUDA 1[2-9].0 or later");
}

}  // namespace
