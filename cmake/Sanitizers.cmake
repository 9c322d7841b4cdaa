# Applies FOVEAL_SANITIZERS to everything that takes foveal_settings, and sets the features that
# make Halide instrument its kernels too.

set(halide_sanitizer_features "")
if(NOT FOVEAL_SANITIZERS)
  return()
endif()

set(wanted "$<NOT:$<BOOL:$<TARGET_PROPERTY:FOVEAL_UNSANITIZED>>>")
set(flags -fsanitize=${FOVEAL_SANITIZERS} -fno-sanitize-recover=all)
target_compile_options(foveal_settings INTERFACE
                       "$<${wanted}:${flags};-O1;-g1;-fno-omit-frame-pointer>")
target_compile_definitions(foveal_settings INTERFACE FOVEAL_SANITIZED)
target_link_options(foveal_settings INTERFACE "$<${wanted}:${flags}>")

if(FOVEAL_SANITIZERS MATCHES "address")
  string(APPEND halide_sanitizer_features -asan)
endif()
if(FOVEAL_SANITIZERS MATCHES "thread")
  string(APPEND halide_sanitizer_features -tsan)
endif()
