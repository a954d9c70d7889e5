# All fuzz targets as one program. A project of its own, because it needs Clang; scripts/fuzz builds it.
cmake_minimum_required(VERSION 3.18...3.31)
project(traceglass_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

get_filename_component(native ${PROJECT_SOURCE_DIR} DIRECTORY)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  ${native}/core/formats/*.cpp ${native}/core/ingest/*.cpp ${native}/core/json/*.cpp
  ${native}/core/tiles/*.cpp ${native}/core/util/*.cpp ${native}/fuzz/*.cpp)
add_executable(fuzzer ${sources})
target_include_directories(fuzzer PRIVATE ${native}/core ${native}/recorder/include)

# AddressSanitizer finds what the checks of pointers would, and they double the time to build.
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
  -fno-sanitize=vptr,function,null,alignment,object-size,pointer-overflow)
target_compile_options(fuzzer PRIVATE ${sanitizers} -Wall -Wextra
  -fsanitize-coverage-ignorelist=${PROJECT_SOURCE_DIR}/untraced.txt)
target_link_options(fuzzer PRIVATE ${sanitizers})
# These catch an index that is past the end of a view but inside the buffer around it.
target_compile_definitions(fuzzer PRIVATE _GLIBCXX_ASSERTIONS)

target_precompile_headers(fuzzer PRIVATE ${native}/core/formats/decoder.hpp <charconv> <cmath>)
set_target_properties(fuzzer PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  file(RELATIVE_PATH relative ${native} ${source})
  string(REGEX MATCH "^(core/(formats/)?)?[^/]+" part ${relative})
  string(MAKE_C_IDENTIFIER ${part} part)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${part})
endforeach()
