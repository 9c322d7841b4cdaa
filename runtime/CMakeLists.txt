# Each operation is its own object files, so a program links only those that it calls.
add_library(foveal STATIC
  components/cpu/join.cpp
  components/cpu/measure.cpp
  components/cpu/number.cpp
  components/cpu/paint.cpp
  components/cpu_stage.cpp
  components/stage.cpp
  core/arguments.cpp
  core/call.cpp
  core/context.cpp
  core/cpu_device.cpp
  core/error.cpp
  core/instruction_set.cpp
  core/thread_pool.cpp
  core/variant.cpp
  core/view.cpp
  halide/buffer.cpp
  halide/error_hooks.cpp
  halide/host_hooks.cpp
  halide/task_scratch.cpp
  ops/cleanup.cpp
  ops/components.cpp
  ops/conv.cpp
  ops/conv_kernel.cpp
  ops/conv_shapes.cpp
  ops/foveate.cpp
  ops/gaze.cpp
  ops/im2col.cpp
  ops/images.cpp
  ops/label.cpp
  ops/pyramid.cpp
  ops/quantile.cpp
  ops/quantile_kernel.cpp
  ops/repack.cpp
  ops/score.cpp
  ops/spot.cpp
  ops/threshold.cpp)
add_library(foveal::foveal ALIAS foveal)
target_include_directories(foveal PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(foveal PRIVATE $<BUILD_LOCAL_INTERFACE:foveal_settings>
                      $<BUILD_LOCAL_INTERFACE:Halide::Runtime> Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(foveal PRIVATE -ffunction-sections -fdata-sections)
set_target_properties(foveal PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include(${PROJECT_SOURCE_DIR}/cmake/Kernels.cmake)

if(FOVEAL_HAS_CUDA)
  # Only device code goes through nvcc, so nothing links the CUDA runtime.
  set(fatbin ${kernel_dir}/fvl_components.fatbin)
  list(TRANSFORM FOVEAL_CUDA_ARCHITECTURES REPLACE ".+" "-gencode=arch=compute_\\0,code=sm_\\0"
       OUTPUT_VARIABLE machine_code)
  add_custom_command(
    OUTPUT ${fatbin}
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -fatbin -std=c++17 -Xfatbin=-compress-all ${machine_code}
            -gencode=arch=compute_75,code=compute_75 -I${PROJECT_SOURCE_DIR} -MD -MF ${fatbin}.d
            ${CMAKE_CURRENT_SOURCE_DIR}/components/cuda/kernels.cu -o ${fatbin}
    DEPFILE ${fatbin}.d
    VERBATIM)
  set_property(SOURCE components/cuda_stage.cpp PROPERTY OBJECT_DEPENDS ${fatbin})
  target_sources(foveal PRIVATE components/cuda_stage.cpp cuda/cuda_device.cpp cuda/driver.cpp
                                cuda/module.cpp halide/cuda_hooks.cpp)
  target_include_directories(foveal SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
else()
  target_sources(foveal PRIVATE cuda/absent.cpp)
endif()

file(CONFIGURE OUTPUT exports.map CONTENT "{ global: foveal_*; local: *; };\n")
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(foveal_shared SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
add_library(foveal::shared ALIAS foveal_shared)
target_include_directories(foveal_shared PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(foveal_shared PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,foveal>)
target_link_options(foveal_shared PRIVATE LINKER:--no-undefined LINKER:--gc-sections
                    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)
set_target_properties(foveal_shared PROPERTIES OUTPUT_NAME foveal SOVERSION 0
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
