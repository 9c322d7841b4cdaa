# Gathers in FOVEAL_NOTICE_DIR the licence of each third party whose code ends up in what ships.
# They are read from the copies that this build uses, so they match their versions.

set(FOVEAL_NOTICE_DIR ${PROJECT_BINARY_DIR}/third-party)
file(REMOVE_RECURSE ${FOVEAL_NOTICE_DIR})

function(foveal_notice_missing name)
  message(WARNING "foveal: the licence of ${name} was not found. Add it before you distribute this build.")
endfunction()

# The first of the candidates that exists. Of a header, only the comment at its top.
function(foveal_notice name)
  foreach(path IN LISTS ARGN)
    if(EXISTS ${path})
      file(READ ${path} text)
      if(path MATCHES "\\.(h|cuh)$")
        string(FIND "${text}" "\n#" end)
        string(SUBSTRING "${text}" 0 ${end} text)
      endif()
      file(WRITE ${FOVEAL_NOTICE_DIR}/${name}.txt "${text}")
      # Debian's notices point to this text rather than hold it.
      if(text MATCHES "common-licenses/Apache-2.0")
        foveal_notice(Apache-2.0 /usr/share/common-licenses/Apache-2.0)
      endif()
      return()
    endif()
  endforeach()
  foveal_notice_missing(${name})
endfunction()

function(foveal_notice_of_system_file path)
  file(REAL_PATH ${path} path)
  execute_process(COMMAND dpkg-query --search ${path} OUTPUT_VARIABLE owner ERROR_QUIET)
  if(owner MATCHES "^(([^:]+)-dev):")
    foveal_notice(${CMAKE_MATCH_2} /usr/share/doc/${CMAKE_MATCH_1}/copyright)
  else()
    foveal_notice_missing(${path})
  endif()
endfunction()

foveal_notice(Halide ${Halide_DIR}/../../../share/doc/Halide/LICENSE.txt)

if(FOVEAL_HAS_CUDA)
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS APPEND /cub/block/block_scan.cuh OUTPUT_VARIABLE cuda_12)
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS APPEND /cccl/cub/block/block_scan.cuh OUTPUT_VARIABLE cuda_13)
  foveal_notice(CUB ${cuda_12} ${cuda_13})
endif()

if(FOVEAL_COMMAND)
  foreach(path IN LISTS FOVEAL_libcli11-dev_HEADER FOVEAL_nlohmann-json3-dev_HEADER
                        FOVEAL_CODEC_ARCHIVES)
    foveal_notice_of_system_file(${path})
  endforeach()
endif()

if(SKBUILD)
  get_directory_property(nanobind DIRECTORY runtime/bindings/python DEFINITION nanobind_ROOT)
  file(GLOB licences ${nanobind}/../../nanobind-*.dist-info/licenses/LICENSE
                     ${nanobind}/../../nanobind-*.dist-info/LICENSE)
  foveal_notice(nanobind ${licences})
  foveal_notice(robin-map ${nanobind}/../ext/robin_map/include/tsl/robin_map.h)
endif()
