# The GStreamer tracer. Its sources always ship, so that it can be built on first use; the plugin
# itself ships where GStreamer's headers are at hand.
install(DIRECTORY ./ DESTINATION traceglass/gstreamer/source FILES_MATCHING PATTERN "*.?pp")

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(GSTREAMER QUIET IMPORTED_TARGET gstreamer-base-1.0>=1.14)
endif()
if(GSTREAMER_FOUND AND CMAKE_SIZEOF_VOID_P EQUAL 8 AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|aarch64")
  add_library(gsttraceglass MODULE plugin.cpp)
  target_include_directories(gsttraceglass PRIVATE ../recorder/include)
  target_compile_options(gsttraceglass PRIVATE ${warnings})
  target_link_libraries(gsttraceglass PRIVATE PkgConfig::GSTREAMER Threads::Threads)
  install(TARGETS gsttraceglass LIBRARY DESTINATION traceglass/gstreamer/plugin)
endif()
