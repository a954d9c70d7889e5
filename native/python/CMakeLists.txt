# traceglass._recorder. It needs only Python's headers, so it also builds alone: cmake -S native/python
cmake_minimum_required(VERSION 3.18...3.31)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(traceglass_python_recorder LANGUAGES CXX)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  set(warnings -Wall -Wextra)
endif()

file(GLOB recorder_sources CONFIGURE_DEPENDS *.cpp)
Python_add_library(_recorder MODULE WITH_SOABI ${recorder_sources})
target_include_directories(_recorder PRIVATE ../recorder/include)
target_compile_features(_recorder PRIVATE cxx_std_20)
target_compile_options(_recorder PRIVATE ${warnings} -fno-plt)

# module.cpp alone compiles the runtime, and the linker inlines its fast path into the hooks.
target_compile_definitions(_recorder PRIVATE TRACEGLASS_EXTERN_RUNTIME)
include(CheckIPOSupported)
check_ipo_supported(RESULT has_ipo LANGUAGES CXX)
set_target_properties(_recorder PROPERTIES
  CXX_VISIBILITY_PRESET hidden INTERPROCEDURAL_OPTIMIZATION ${has_ipo})

# It is loaded before the traced program starts, and must not pick a libstdc++ for that program.
include(CheckLinkerFlag)
set(own_cxx_library -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL -Wl,--gc-sections)
check_linker_flag(CXX "${own_cxx_library}" TRACEGLASS_HAS_STATIC_CXX)
if(TRACEGLASS_HAS_STATIC_CXX)
  target_link_options(_recorder PRIVATE ${own_cxx_library})
endif()
install(TARGETS _recorder LIBRARY DESTINATION traceglass)
