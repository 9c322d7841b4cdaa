# Builds a generator per kernel, compiles every row of schedules/variants.txt with it, and adds the
# objects and their dispatch tables to the target foveal.

set(kernel_dir ${PROJECT_BINARY_DIR}/kernels)
set(generator_dir ${PROJECT_BINARY_DIR}/generators)
set(variant_list ${PROJECT_SOURCE_DIR}/schedules/variants.txt)
set(kernel_tool ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_SOURCE_DIR}/tools
                ${Python_EXECUTABLE} -m kernels --output ${kernel_dir})
set(compile_options --generators ${generator_dir} --nm ${CMAKE_NM} --objcopy ${CMAKE_OBJCOPY})
set(devices cpu)
if(FOVEAL_HAS_CUDA)
  list(APPEND devices cuda)
  set(cuda_options --nvcc ${CUDAToolkit_NVCC_EXECUTABLE}
                   --cuda-architectures ${FOVEAL_CUDA_ARCHITECTURES})
endif()

function(foveal_kernel kernel)
  set(generator ${kernel}_generator)
  add_executable(${generator} ${PROJECT_SOURCE_DIR}/generators/${generator}.cpp)
  target_link_libraries(${generator} PRIVATE Halide::Generator foveal_settings)
  # A generator's time goes into libHalide, so optimising it only slows the build.
  target_compile_options(${generator} PRIVATE -O0)
  set_target_properties(${generator} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${generator_dir})
  target_sources(foveal PRIVATE ${kernel_dir}/${kernel}_variants.cpp)
endfunction()

function(foveal_variant kernel device name instruction_set function)
  set(stem ${kernel_dir}/${function})
  set(outputs ${stem}.o ${stem}.h)
  set(options ${compile_options})
  if(device STREQUAL "cuda")
    list(APPEND outputs ${stem}.fatbin)
    list(APPEND options ${cuda_options})
  endif()
  add_custom_command(
    OUTPUT ${outputs}
    COMMAND ${kernel_tool} compile ${name} ${instruction_set} ${options}
    DEPENDS ${kernel}_generator ${PROJECT_SOURCE_DIR}/tools/kernels/compiler.py
            ${PROJECT_SOURCE_DIR}/tools/kernels/targets.py
    COMMENT "Generating ${function}"
    VERBATIM)
  set_property(SOURCE ${kernel_dir}/${kernel}_variants.cpp APPEND PROPERTY OBJECT_DEPENDS ${outputs})
  target_sources(foveal PRIVATE ${stem}.o)
endfunction()

file(GLOB kernel_tool_sources ${PROJECT_SOURCE_DIR}/tools/kernels/*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${variant_list} ${kernel_tool_sources})
execute_process(
  COMMAND ${kernel_tool} plan --variants ${variant_list} --devices ${devices}
          --instruction-sets ${FOVEAL_INSTRUCTION_SETS}
  RESULT_VARIABLE plan_failed ERROR_VARIABLE plan_error)
if(plan_failed)
  message(FATAL_ERROR " ${plan_error}")
endif()
include(${kernel_dir}/variants.cmake)
target_sources(foveal PRIVATE ${kernel_dir}/variant_names.cpp)
target_compile_options(foveal PRIVATE -Wa,-I${kernel_dir})
