# find_package(traceglass) defines traceglass::recorder.
cmake_policy(PUSH)
cmake_policy(VERSION 3.18...3.31)
include("${CMAKE_CURRENT_LIST_DIR}/traceglassTarget.cmake")
cmake_policy(POP)
_traceglass_add_recorder("${CMAKE_CURRENT_LIST_DIR}/../../../include")
