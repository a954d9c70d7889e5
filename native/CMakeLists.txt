# The native half of the Python package.

option(TRACEGLASS_WERROR "Treat compiler warnings as errors" OFF)
set(warnings -Wall -Wextra $<$<BOOL:${TRACEGLASS_WERROR}>:-Werror>)

option(TRACEGLASS_UNITY "Compile each part's sources as one: a quicker first build" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Threads REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# An object library, because formats register themselves and nothing else refers to them.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS core/*.cpp)
add_library(traceglass_core OBJECT ${core_sources})
target_include_directories(traceglass_core PUBLIC core recorder/include)
target_compile_options(traceglass_core PRIVATE ${warnings})
target_link_libraries(traceglass_core PUBLIC Threads::Threads)
set_target_properties(traceglass_core PROPERTIES UNITY_BUILD ${TRACEGLASS_UNITY} UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS core_sources)
  file(RELATIVE_PATH relative ${CMAKE_CURRENT_SOURCE_DIR}/core ${source})
  string(REGEX MATCH "^(formats/)?[^/]+" part ${relative})
  string(MAKE_C_IDENTIFIER ${part} part)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${part})
endforeach()

file(GLOB_RECURSE binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS NOMINSIZE NOSTRIP ${binding_sources})
target_include_directories(_native PRIVATE bindings)
target_compile_options(_native PRIVATE ${warnings})
target_link_libraries(_native PRIVATE traceglass_core)
set_target_properties(_native nanobind-static PROPERTIES
  UNITY_BUILD ${TRACEGLASS_UNITY} UNITY_BUILD_BATCH_SIZE 0)
install(TARGETS _native LIBRARY DESTINATION traceglass)

add_subdirectory(python)
add_subdirectory(itt)
add_subdirectory(gstreamer)
