find_package(GTest CONFIG REQUIRED)

add_library(foveal_test_support STATIC
  cases/case.cpp
  cases/conv_cases.cpp
  cases/foveation_cases.cpp
  cases/label_cases.cpp
  cases/quantile_case.cpp
  cases/spot_case.cpp
  support/backend.cpp
  support/tensor.cpp)
target_link_libraries(foveal_test_support PUBLIC foveal::shared foveal_settings GTest::gmock_main)
# Enough for the references, at half the compile time.
target_compile_options(foveal_test_support PUBLIC -O1)
if(FOVEAL_HAS_CUDA)
  target_compile_definitions(foveal_test_support PUBLIC FOVEAL_HAS_CUDA)
  target_link_libraries(foveal_test_support PUBLIC CUDA::cudart_static)
endif()

function(foveal_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE foveal_test_support)
endfunction()

foveal_test_program(foveal_tests
  cleanup_test.cpp
  context_test.cpp
  conv_test.cpp
  faults/host_state_test.cpp
  faults/scratch_test.cpp
  faults/threads_test.cpp
  foveation_test.cpp
  im2col_test.cpp
  label_options_test.cpp
  label_test.cpp
  limits_test.cpp
  pitfalls/conv_test.cpp
  pitfalls/foveation_test.cpp
  pitfalls/label_test.cpp
  pitfalls/quantile_test.cpp
  pitfalls/runtime_test.cpp
  property_test.cpp
  quantile_test.cpp
  spot_test.cpp
  support/older_tsan.cpp
  threshold_test.cpp
  wrapper_test.cpp)
foveal_test_program(foveal_slow_tests slow/large_test.cpp slow/soak_test.cpp)

add_executable(foveal_c99_program c99_program.c)
target_link_libraries(foveal_c99_program PRIVATE foveal::foveal foveal_settings)
target_compile_options(foveal_c99_program PRIVATE -std=c99 -pedantic-errors -Wpadded)

if(NOT FOVEAL_SANITIZERS) # They bring their own operator new, and cannot be loaded at run time.
  foveal_test_program(foveal_heap_tests faults/heap_test.cpp)
  add_subdirectory(neighbour)
endif()

if(FOVEAL_HAS_CUDA)
  target_sources(foveal_tests PRIVATE faults/pointers_test.cpp stream_test.cpp)

  # The library opens libcuda.so.1, and finds one of that name already loaded.
  add_library(foveal_mock_driver SHARED faults/mock_driver.cpp)
  target_link_libraries(foveal_mock_driver PRIVATE foveal_settings)
  target_include_directories(foveal_mock_driver SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set_target_properties(foveal_mock_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
  foveal_test_program(foveal_driver_tests faults/driver_test.cpp)
  target_link_libraries(foveal_driver_tests PRIVATE foveal_mock_driver)
endif()
