# The recorder. This folder is laid out as an installation prefix, so it serves as one as it is.
cmake_minimum_required(VERSION 3.18...3.31)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(traceglass_recorder LANGUAGES C)
endif()

include(share/cmake/traceglass/traceglassConfig.cmake)

if(SKBUILD)
  install(DIRECTORY include share DESTINATION traceglass)
elseif(CMAKE_PROJECT_NAME MATCHES "^traceglass")
  install(DIRECTORY include share DESTINATION .)
endif()
