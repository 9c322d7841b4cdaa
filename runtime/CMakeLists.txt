# Each part is its own static library, and the target foveal is all of them in one archive.
include(${PROJECT_SOURCE_DIR}/cmake/Libraries.cmake)

foveal_part(core KERNELS repack SOURCES
  core/arguments.cpp
  core/call.cpp
  core/context.cpp
  core/cpu_device.cpp
  core/error.cpp
  core/instruction_set.cpp
  core/thread_pool.cpp
  core/thread_state.cpp
  core/variant.cpp
  core/view.cpp
  halide/buffer.cpp
  halide/error_hooks.cpp
  halide/host_hooks.cpp
  halide/task_scratch.cpp
  ops/images.cpp
  ops/repack.cpp)
foveal_part(label NEEDS core KERNELS label SOURCES
  components/cpu/join.cpp
  components/cpu/measure.cpp
  components/cpu/number.cpp
  components/cpu/paint.cpp
  components/cpu_stage.cpp
  components/stage.cpp
  ops/cleanup.cpp
  ops/components.cpp
  ops/label.cpp)
foveal_part(conv NEEDS core KERNELS conv im2col pack_weights SOURCES
  ops/conv.cpp
  ops/conv_kernel.cpp
  ops/conv_shapes.cpp
  ops/im2col.cpp)
foveal_part(quantile NEEDS core KERNELS quantile SOURCES
  ops/quantile.cpp
  ops/quantile_kernel.cpp)
foveal_part(pyramid NEEDS core KERNELS detail pyramid SOURCES
  ops/pyramid.cpp)
foveal_part(foveate NEEDS core KERNELS foveate SOURCES
  ops/foveate.cpp
  ops/gaze.cpp)
foveal_part(spot NEEDS label conv quantile pyramid foveate KERNELS aim otsu score SOURCES
  ops/score.cpp
  ops/spot.cpp
  ops/threshold.cpp)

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
  target_sources(foveal_label_objects PRIVATE components/cuda_stage.cpp)
  target_sources(foveal_core_objects PRIVATE cuda/cuda_device.cpp cuda/driver.cpp cuda/module.cpp
                                             cuda/scratch_pool.cpp halide/cuda_hooks.cpp)
  target_include_directories(foveal_runtime_settings SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
else()
  target_sources(foveal_core_objects PRIVATE cuda/absent.cpp)
endif()
