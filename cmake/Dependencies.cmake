# Finds Python, Halide and, if it is wanted, CUDA. Sets FOVEAL_HAS_CUDA.

if(FOVEAL_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
else()
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
endif()

# Halide's wheel carries its compiler, headers and CMake package.
execute_process(COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tools/kernels/halide_wheel.py
                OUTPUT_VARIABLE halide_wheel OUTPUT_STRIP_TRAILING_WHITESPACE)
if(halide_wheel)
  list(APPEND CMAKE_PREFIX_PATH ${halide_wheel} ${halide_wheel}/lib64/cmake)
endif()
find_package(Halide 21 REQUIRED)

set(FOVEAL_HAS_CUDA OFF)
if(FOVEAL_CUDA_ROOT) # Only device code and headers are used, so any machine's toolkit serves.
  set(CUDAToolkit_FOUND ON)
  set(CUDAToolkit_NVCC_EXECUTABLE ${FOVEAL_CUDA_ROOT}/bin/nvcc)
  file(GLOB CUDAToolkit_INCLUDE_DIRS ${FOVEAL_CUDA_ROOT}/targets/*/include)
elseif(FOVEAL_CUDA STREQUAL "AUTO")
  find_package(CUDAToolkit 12 QUIET)
elseif(FOVEAL_CUDA)
  find_package(CUDAToolkit 12 REQUIRED)
endif()
if(FOVEAL_CUDA AND CUDAToolkit_FOUND AND EXISTS "${CUDAToolkit_NVCC_EXECUTABLE}")
  set(FOVEAL_HAS_CUDA ON)
  message(STATUS "foveal: building for the CPU and for CUDA, with ${CUDAToolkit_NVCC_EXECUTABLE}")
elseif(FOVEAL_CUDA STREQUAL "AUTO")
  message(NOTICE "foveal: no nvcc of CUDA 12 or later was found, so this build is CPU-only")
elseif(FOVEAL_CUDA)
  message(FATAL_ERROR "foveal: FOVEAL_CUDA is on, but the CUDA toolkit has no nvcc")
else()
  message(STATUS "foveal: FOVEAL_CUDA is off, so this build is CPU-only")
endif()
