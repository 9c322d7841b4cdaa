# Compiles every row of schedules/*/variants.txt and of the tuning tables, and adds the objects and
# their dispatch tables to their operation's library. tools/kernels plans the calls of the functions
# below. A row's signature comes from the front, so the dispatch tables wait for foveal_describe.
include(${CMAKE_CURRENT_LIST_DIR}/Generators.cmake)

# Generators and foveal_describe run here, so a cross-compiling build takes another build's.
set(host_build ${PROJECT_BINARY_DIR})
if(CMAKE_CROSSCOMPILING)
  if(NOT FOVEAL_HOST_BUILD)
    message(FATAL_ERROR "foveal: to cross-compile, set FOVEAL_HOST_BUILD to a build for this machine")
  endif()
  set(host_build ${FOVEAL_HOST_BUILD})
endif()
add_custom_target(foveal_host_tools DEPENDS foveal_describe)
function(foveal_host_generator operation)
  if(NOT CMAKE_CROSSCOMPILING)
    foveal_generator(${operation})
    add_dependencies(foveal_host_tools ${operation}_generator)
  endif()
endfunction()

set(kernel_dir ${PROJECT_BINARY_DIR}/kernels)
set(kernel_tool ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_SOURCE_DIR}/tools FOVEAL_PREFIX=${host_build}
                ${Python_EXECUTABLE} -m kernels --output ${kernel_dir})
set(compiler_sources compiler.py targets.py)
list(TRANSFORM compiler_sources PREPEND ${PROJECT_SOURCE_DIR}/tools/kernels/)
set(packer ${PROJECT_SOURCE_DIR}/tools/kernels/packing.py)
set(devices cpu)
set(nvcc "")
set(packs false)
if(FOVEAL_PACK_GPU_CODE)
  set(packs true)
endif()
if(FOVEAL_HAS_CUDA)
  list(APPEND devices cuda)
  set(nvcc ${CUDAToolkit_NVCC_EXECUTABLE})
endif()

# The tuner reads this too.
set(toolchain ${kernel_dir}/toolchain.json)
list(JOIN FOVEAL_CUDA_ARCHITECTURES ", " architectures)
file(CONFIGURE OUTPUT ${toolchain} CONTENT [[{
  "generators": "${host_build}/generators", "cc": "${CMAKE_C_COMPILER}", "nm": "${CMAKE_NM}",
  "objcopy": "${CMAKE_OBJCOPY}", "nvcc": "${nvcc}", "cuda_architectures": [${architectures}],
  "features": "${halide_sanitizer_features}", "machine": "${CMAKE_SYSTEM_PROCESSOR}", "packs": ${packs}
}
]])

# Adds a source or an object of the build folder to an operation's library, and to the whole.
function(foveal_add_generated operation file)
  if(operation IN_LIST core_operations)
    set(operation core)
  endif()
  if(NOT TARGET foveal_${operation})
    message(FATAL_ERROR "schedules/${operation} has no front in runtime/ops/${operation}")
  endif()
  if(file MATCHES "\\.cpp$")
    cmake_path(GET file STEM target)
    add_library(${target} OBJECT ${file})
    target_link_libraries(${target} PRIVATE foveal_runtime_settings)
    target_compile_options(${target} PRIVATE -Wa,-I${kernel_dir})
    add_dependencies(${target} foveal_signatures foveal_dispatch)
    set(file $<TARGET_OBJECTS:${target}>)
  endif()
  target_sources(foveal PRIVATE ${file})
  target_sources(foveal_${operation} PRIVATE ${file})
endfunction()

# Halide's header for the kernel, from which the front takes its signature.
function(foveal_kernel operation kernel)
  add_custom_command(
    OUTPUT ${kernel_dir}/fvl_${kernel}.h ${kernel_dir}/fvl_${kernel}.function_info.h
    COMMAND ${kernel_tool} declare ${kernel} --toolchain ${toolchain}
    DEPENDS ${host_build}/generators/${operation}_generator ${toolchain} ${compiler_sources}
    COMMENT "Declaring ${kernel}" VERBATIM)
  target_sources(foveal_signatures PRIVATE ${kernel_dir}/fvl_${kernel}.h)
  foveal_add_generated(${operation} ${kernel_dir}/${kernel}_variants.cpp)
endfunction()

function(foveal_variant operation kernel device symbol instruction_set function)
  set(stem ${kernel_dir}/${function})
  set(outputs ${stem}.o ${stem}.h)
  if(device STREQUAL "cuda")
    list(APPEND outputs ${stem}.fatbin)
  endif()
  add_custom_command(
    OUTPUT ${outputs}
    COMMAND ${kernel_tool} compile ${kernel_dir}/${symbol}.json ${instruction_set} --toolchain ${toolchain}
    DEPENDS ${host_build}/generators/${operation}_generator ${kernel_dir}/${symbol}.json ${toolchain} ${compiler_sources}
    COMMENT "Generating ${function}" VERBATIM)
  set_property(SOURCE ${kernel_dir}/${kernel}_variants.cpp APPEND PROPERTY OBJECT_DEPENDS ${outputs})
  foveal_add_generated(${operation} ${stem}.o)
endfunction()

# Its members are the variants named, in the order of the dispatch table.
function(foveal_archive kernel)
  set(archive ${kernel_dir}/fvl_${kernel}.fatbin)
  list(TRANSFORM ARGN REPLACE ".+" "${kernel_dir}/\\0.fatbin")
  add_custom_command(
    OUTPUT ${archive}
    COMMAND ${Python_EXECUTABLE} ${packer} ${archive} @${kernel}.members
    DEPENDS ${ARGN} ${kernel_dir}/${kernel}.members ${packer}
    WORKING_DIRECTORY ${kernel_dir} COMMENT "Packing ${kernel}" VERBATIM)
  set_property(SOURCE ${kernel_dir}/${kernel}_variants.cpp APPEND PROPERTY OBJECT_DEPENDS ${archive})
endfunction()

file(GLOB planned_from CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tools/kernels/*.py
     ${PROJECT_SOURCE_DIR}/schedules/*/space.py ${PROJECT_SOURCE_DIR}/schedules/*/variants.txt)
file(GLOB shipped_tables CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schedules/tuned/*.txt)
set(tables)
foreach(table IN LISTS FOVEAL_TUNED shipped_tables)
  cmake_path(ABSOLUTE_PATH table BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
  list(APPEND tables ${table})
endforeach()
set(wanted --tables ${tables} --devices ${devices} --instruction-sets ${FOVEAL_INSTRUCTION_SETS})
if(packs)
  list(APPEND wanted --packs)
endif()

# Its outputs are the dispatch tables, and the descriptions of the variants that only rows name.
function(foveal_dispatch)
  list(TRANSFORM ARGN PREPEND ${kernel_dir}/)
  add_custom_command(OUTPUT ${ARGN} COMMAND ${kernel_tool} dispatch ${wanted}
                     DEPENDS ${host_build}/bin/foveal_describe ${planned_from} ${tables}
                     COMMENT "Writing the dispatch tables" VERBATIM)
  add_custom_target(foveal_dispatch DEPENDS ${ARGN})
endfunction()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${planned_from} ${tables})
execute_process(COMMAND ${kernel_tool} plan ${wanted} RESULT_VARIABLE plan_failed ERROR_VARIABLE plan_error)
if(plan_failed)
  message(FATAL_ERROR " ${plan_error}")
endif()
add_custom_target(foveal_signatures)
include(${kernel_dir}/variants.cmake)
foveal_add_generated(core ${kernel_dir}/variant_names.cpp)
target_include_directories(foveal_runtime_settings SYSTEM INTERFACE ${PROJECT_BINARY_DIR})
