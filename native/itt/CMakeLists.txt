# The two libraries that `traceglass record` loads into other people's programs.

file(GLOB collector_sources CONFIGURE_DEPENDS *.cpp)
add_library(traceglass_itt MODULE ${collector_sources})
target_include_directories(traceglass_itt PRIVATE ../recorder/include ../core)
target_compile_options(traceglass_itt PRIVATE ${warnings} -fno-plt)
target_link_libraries(traceglass_itt PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# Programs keep pointers into it after they have closed it.
target_link_options(traceglass_itt PRIVATE -Wl,-z,nodelete)

# collector.cpp alone compiles the runtime, and the linker inlines it into the hooks.
target_compile_definitions(traceglass_itt PRIVATE TRACEGLASS_EXTERN_RUNTIME)
include(CheckIPOSupported)
check_ipo_supported(RESULT has_ipo LANGUAGES CXX)
set_target_properties(traceglass_itt PROPERTIES
  INTERPROCEDURAL_OPTIMIZATION ${has_ipo} VISIBILITY_INLINES_HIDDEN ON)

# The program may have brought an older libstdc++ than this was built with.
if(TRACEGLASS_HAS_STATIC_CXX)
  target_link_options(traceglass_itt PRIVATE
    -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL -Wl,--gc-sections)
endif()

add_library(traceglass_opencv_text MODULE opencv_text.c)
target_compile_options(traceglass_opencv_text PRIVATE ${warnings})
target_link_libraries(traceglass_opencv_text PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

install(TARGETS traceglass_itt traceglass_opencv_text LIBRARY DESTINATION traceglass/lib)
