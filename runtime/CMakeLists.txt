# Each folder of ops/ is a static library of its own, and the target foveal is all in one archive.
include(${PROJECT_SOURCE_DIR}/cmake/Libraries.cmake)

# Every operation uses these, so they are in the library core.
set(core_operations common repack)
# An operation that calls others names them here.
set(background_needs quantile)
set(threshold_needs quantile)
set(distance_needs label)
set(watershed_needs label)
set(measure_needs label)
set(spot_needs label conv gaussian background threshold quantile distance watershed measure pyramid foveate)

file(GLOB operations CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ops ops/*)
list(REMOVE_ITEM operations ${core_operations})
list(TRANSFORM core_operations PREPEND ops/ OUTPUT_VARIABLE core_folders)
foveal_part(core FOLDERS core cuda halide ${core_folders})
foreach(operation IN LISTS operations)
  foveal_part(${operation} NEEDS core ${${operation}_needs} FOLDERS ops/${operation})
endforeach()

include(${PROJECT_SOURCE_DIR}/cmake/Kernels.cmake)

if(FOVEAL_HAS_CUDA)
  # Only device code goes through nvcc, so nothing links the CUDA runtime.
  set(compression -Xfatbin=-compress-all)
  if(FOVEAL_PACK_GPU_CODE)
    set(compression --no-compress)
    include(${PROJECT_SOURCE_DIR}/cmake/Packing.cmake)
  endif()
  # foveal_stage(<operation> <name> <nvcc's targets>...) compiles its kernels to fvl_<name>.fatbin.
  function(foveal_stage operation name)
    set(fatbin ${kernel_dir}/fvl_${name}.fatbin)
    set(packing)
    if(FOVEAL_PACK_GPU_CODE)
      set(packing COMMAND ${Python_EXECUTABLE} ${packer} ${fatbin} ${fatbin})
    endif()
    # Without fused arithmetic, real results have the CPU's bits.
    add_custom_command(
      OUTPUT ${fatbin}
      COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -fatbin -std=c++17 -fmad=false --expt-relaxed-constexpr
              ${compression} ${ARGN} -I${PROJECT_SOURCE_DIR} -I${CMAKE_CURRENT_SOURCE_DIR}/include
              -MD -MF ${fatbin}.d ${CMAKE_CURRENT_SOURCE_DIR}/ops/${operation}/cuda/kernels.cu -o ${fatbin}
      ${packing}
      DEPENDS ${packer}
      DEPFILE ${fatbin}.d
      VERBATIM)
    set(holder ${kernel_dir}/${name}_code.cpp)
    file(CONFIGURE OUTPUT ${holder} CONTENT "#include \"runtime/cuda/embed.h\"\nFOVEAL_EMBED(fvl_${name})\n")
    set_property(SOURCE ${holder} PROPERTY OBJECT_DEPENDS ${fatbin})
    foveal_add_generated(${operation} ${holder})
    # foveal_describe launches nothing, so any address serves it.
    target_link_options(foveal_fronts INTERFACE LINKER:--defsym=fvl_${name}_fatbin=main)
  endfunction()

  list(TRANSFORM FOVEAL_CUDA_ARCHITECTURES REPLACE ".+" "-gencode=arch=compute_\\0,code=sm_\\0"
       OUTPUT_VARIABLE machine_code)
  foreach(operation label watershed measure quantile)
    foveal_stage(${operation} ${operation}_stage ${machine_code} -gencode=arch=compute_75,code=compute_75)
  endforeach()
  list(FILTER machine_code EXCLUDE REGEX "sm_7.$")
  foveal_stage(conv conv_mma ${machine_code} -gencode=arch=compute_80,code=compute_80)
  foveal_stage(conv conv_wgmma -gencode=arch=compute_90a,code=sm_90a)
  target_include_directories(foveal_runtime_settings SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
endif()
