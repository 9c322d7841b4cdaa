find_package(benchmark CONFIG REQUIRED)

add_executable(foveal_bench harness.cpp label_bench.cpp python_worker.cpp spot_bench.cpp timer.cpp)
target_link_libraries(foveal_bench PRIVATE foveal_command_support foveal::shared benchmark::benchmark)
if(FOVEAL_HAS_CUDA)
  target_compile_definitions(foveal_bench PRIVATE FOVEAL_HAS_CUDA)
  target_link_libraries(foveal_bench PRIVATE CUDA::cudart_static)
endif()
