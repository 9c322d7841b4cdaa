# Finds Python, Halide and, if it is wanted, CUDA. Sets FOVEAL_HAS_CUDA.

if(FOVEAL_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
else()
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
endif()

# Halide's wheel carries its compiler, headers and CMake package.
execute_process(
  COMMAND ${Python_EXECUTABLE} -c "import halide; print(halide.install_dir())"
  OUTPUT_VARIABLE halide_wheel OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(halide_wheel)
  list(APPEND CMAKE_PREFIX_PATH ${halide_wheel} ${halide_wheel}/lib64/cmake)
endif()
find_package(Halide 21 REQUIRED)

set(FOVEAL_HAS_CUDA OFF)
if(FOVEAL_CUDA STREQUAL "AUTO")
  find_package(CUDAToolkit 12 QUIET)
elseif(FOVEAL_CUDA)
  find_package(CUDAToolkit 12 REQUIRED)
endif()
if(FOVEAL_CUDA AND CUDAToolkit_FOUND AND EXISTS "${CUDAToolkit_NVCC_EXECUTABLE}")
  set(FOVEAL_HAS_CUDA ON)
  message(STATUS "foveal: building for the CPU and for CUDA ${CUDAToolkit_VERSION}")
elseif(FOVEAL_CUDA STREQUAL "AUTO")
  message(NOTICE "foveal: no nvcc of CUDA 12 or later was found, so this build is CPU-only")
elseif(FOVEAL_CUDA)
  message(FATAL_ERROR "foveal: FOVEAL_CUDA is on, but the CUDA toolkit has no nvcc")
else()
  message(STATUS "foveal: FOVEAL_CUDA is off, so this build is CPU-only")
endif()
