find_package(benchmark CONFIG REQUIRED)

add_executable(foveal_bench
  conv_bench.cpp filter_bench.cpp foveation_bench.cpp harness.cpp label_bench.cpp
  objects_bench.cpp python_worker.cpp quantile_bench.cpp spot_bench.cpp)
target_link_libraries(foveal_bench
  PRIVATE foveal_files foveal_support foveal::shared benchmark::benchmark)
