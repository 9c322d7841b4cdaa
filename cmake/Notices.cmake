# Gathers in FOVEAL_NOTICE_DIR the licence of each third party whose code ends up in what ships.
# They are copied from the packages that this build uses, so they match their versions.

set(FOVEAL_NOTICE_DIR ${PROJECT_BINARY_DIR}/third-party)
file(REMOVE_RECURSE ${FOVEAL_NOTICE_DIR})

# A path may have a wildcard for a version.
function(foveal_notice name)
  file(GLOB paths ${ARGN})
  set(missing "foveal: the licence of ${name} is not at ${ARGN}. Add it before you distribute this build.")
  if(paths)
    list(GET paths 0 path)
    configure_file(${path} ${FOVEAL_NOTICE_DIR}/${name}.txt COPYONLY NO_SOURCE_PERMISSIONS)
  elseif(FOVEAL_WERROR)
    message(SEND_ERROR "${missing}")
  else()
    message(WARNING "${missing}")
  endif()
endfunction()

foveal_notice(Halide ${Halide_DIR}/../../../share/doc/Halide/LICENSE.txt)

# CUB comes with its licence only at the top of its headers.
if(FOVEAL_HAS_CUDA)
  list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda)
  foveal_notice(CUB ${cuda}/cub/cub.cuh ${cuda}/cccl/cub/cub.cuh) # CUDA 12 and 13.
endif()

if(FOVEAL_HAS_CUDA AND FOVEAL_PACK_GPU_CODE)
  foveal_notice(liblzma /usr/share/doc/liblzma-dev/copyright)
endif()

if(FOVEAL_COMMAND)
  # Debian and Ubuntu name a package after its archive, but for these three.
  set(packages ${FOVEAL_CODEC_ARCHIVES})
  list(TRANSFORM packages TOLOWER)
  list(TRANSFORM packages PREPEND lib)
  list(TRANSFORM packages REPLACE "^libjpeg$" "libjpeg*-turbo*")
  list(TRANSFORM packages REPLACE "^libpng16$" libpng)
  list(TRANSFORM packages REPLACE "^libz$" zlib1g)
  foreach(package libcli11 nlohmann-json3 ${packages})
    string(REPLACE * "" name ${package})
    foveal_notice(${name} /usr/share/doc/${package}-dev/copyright)
  endforeach()
  # Their notices point to this text rather than hold it.
  foveal_notice(Apache-2.0 /usr/share/common-licenses/Apache-2.0)
endif()
