# What the benchmarks and the tuner's runner share.
add_library(foveal_support STATIC timer.cpp)
target_link_libraries(foveal_support PUBLIC foveal_settings ${CMAKE_DL_LIBS})
if(FOVEAL_HAS_CUDA)
  target_compile_definitions(foveal_support PUBLIC FOVEAL_HAS_CUDA)
  target_include_directories(foveal_support SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
endif()
