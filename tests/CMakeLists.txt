find_package(GTest CONFIG REQUIRED)

add_executable(foveal_tests
  cleanup_test.cpp
  context_test.cpp
  conv_test.cpp
  foveation_test.cpp im2col_test.cpp
  label_test.cpp
  label_options_test.cpp
  quantile_test.cpp
  spot_test.cpp threshold_test.cpp
  support/backend.cpp
  support/tensor.cpp
  wrapper_test.cpp)
target_link_libraries(foveal_tests PRIVATE foveal::shared foveal_settings GTest::gmock_main)
# Enough for the references, at half the compile time.
target_compile_options(foveal_tests PRIVATE -O1)
if(FOVEAL_HAS_CUDA)
  target_sources(foveal_tests PRIVATE stream_test.cpp)
  target_link_libraries(foveal_tests PRIVATE CUDA::cudart_static)
endif()

add_executable(foveal_c99_program c99_program.c)
target_link_libraries(foveal_c99_program PRIVATE foveal::foveal foveal_settings)
target_compile_options(foveal_c99_program PRIVATE -std=c99 -pedantic-errors -Wpadded)
