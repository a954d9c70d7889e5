cmake_minimum_required(VERSION 3.18...3.31)
project(traceglass LANGUAGES C CXX)

# Other projects reach this file through FetchContent, and want the recorder alone.
add_subdirectory(native/recorder)
if(DEFINED SKBUILD AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  add_subdirectory(native)
endif()
