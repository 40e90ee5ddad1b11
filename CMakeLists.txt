cmake_minimum_required(VERSION 3.22)
file(STRINGS include/drec/version.h drec_version REGEX "^#define DREC_VERSION_")
string(REGEX MATCHALL "[0-9]+" drec_version "${drec_version}")
list(JOIN drec_version . drec_version)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/drec/version.h)
project(drec VERSION ${drec_version}
        DESCRIPTION "Record and replay for Linux x86-64" LANGUAGES C CXX ASM)

option(DREC_BUILD_TESTS "Build the tests, the benchmark guests and the examples"
       ${PROJECT_IS_TOP_LEVEL})
option(DREC_INSTALL "Give drec's files to cmake --install" ${PROJECT_IS_TOP_LEVEL})
option(DREC_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "drec works only on Linux x86-64")
endif()

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
# These are not cached, so a parent project keeps its own.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_UNITY_BUILD OFF)  # Each target says which of its sources can share a unit.

include(cmake/dependencies.cmake)
include(cmake/layer.cmake)

# In the order of the architecture: each folder includes only those before it.
add_subdirectory(base)
add_subdirectory(syscalls)
add_subdirectory(logformat)
add_subdirectory(hashcheck)
add_subdirectory(preload)
add_subdirectory(tracer)
add_subdirectory(replayer)
add_subdirectory(workflows)

include(cmake/library.cmake)
add_subdirectory(cli)
include(cmake/package/drec-add-test.cmake)

if(DREC_INSTALL)
  include(cmake/install.cmake)
endif()
if(DREC_INSTALL AND PROJECT_IS_TOP_LEVEL)
  include(cmake/deb/settings.cmake)
endif()

if(DREC_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
  add_subdirectory(examples/library)
endif()
