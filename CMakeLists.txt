cmake_minimum_required(VERSION 3.22)
project(drec VERSION 0.1.0 DESCRIPTION "Record and replay for Linux x86-64" LANGUAGES C CXX ASM)

option(DREC_BUILD_TESTS "Build the tests, the benchmark guests and the examples"
       ${PROJECT_IS_TOP_LEVEL})
option(DREC_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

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

# What clients link. They see include/ and nothing else.
add_library(drec_library INTERFACE)
add_library(drec::drec ALIAS drec_library)
target_include_directories(drec_library INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_compile_features(drec_library INTERFACE cxx_std_20)
target_link_libraries(drec_library INTERFACE $<LINK_ONLY:drec_workflows> $<LINK_ONLY:drec_compiler>
                                             $<LINK_ONLY:drec_gdb>)

add_subdirectory(cli)

if(DREC_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
  add_subdirectory(examples/library)
endif()
