# Defines traceglass::recorder from a folder of headers. The runtime is compiled once, by the
# user's own toolchain, so cross builds and sanitizers work and other files see only declarations.
function(_traceglass_add_recorder include_dir)
  if(TARGET traceglass::recorder)
    return()
  endif()
  get_filename_component(include_dir "${include_dir}" ABSOLUTE)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(C IN_LIST languages)
    set(source "${CMAKE_CURRENT_BINARY_DIR}/traceglass_runtime.c")
  else()
    set(source "${CMAKE_CURRENT_BINARY_DIR}/traceglass_runtime.cpp")
  endif()
  file(CONFIGURE OUTPUT "${source}"
       CONTENT "#define TRACEGLASS_IMPLEMENTATION\n#include <traceglass.h>\n")

  add_library(traceglass_runtime STATIC EXCLUDE_FROM_ALL "${source}")
  target_include_directories(traceglass_runtime PRIVATE "${include_dir}")
  set_target_properties(traceglass_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON)
  # A span should cost the same in a debug build.
  target_compile_options(traceglass_runtime PRIVATE
    "$<$<COMPILE_LANG_AND_ID:C,GNU,Clang>:-O2>" "$<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang>:-O2>")

  # Imported, so that a project which links it can still install and export its own targets.
  add_library(traceglass::recorder INTERFACE IMPORTED GLOBAL)
  target_include_directories(traceglass::recorder INTERFACE "${include_dir}")
  target_compile_definitions(traceglass::recorder INTERFACE TRACEGLASS_EXTERN_RUNTIME)
  target_link_libraries(traceglass::recorder INTERFACE
    traceglass_runtime "$<$<PLATFORM_ID:Linux>:-pthread>")
endfunction()
