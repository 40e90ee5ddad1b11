# A project of its own, which may be copied anywhere. It uses an installed drec:
#   cmake -S . -B build [-DCMAKE_PREFIX_PATH=WHERE_DREC_IS]
# or fetches and builds one:
#   cmake -S . -B build -DDREC_GIT_URL=URL_OR_PATH
cmake_minimum_required(VERSION 3.22)
project(count_calls LANGUAGES CXX)

set(DREC_GIT_URL "" CACHE STRING "The repository to fetch drec from; if empty, it must be installed")
set(DREC_GIT_TAG main CACHE STRING "The branch, tag or commit to fetch")

if(DREC_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(drec GIT_REPOSITORY "${DREC_GIT_URL}" GIT_TAG "${DREC_GIT_TAG}")
  FetchContent_MakeAvailable(drec)
elseif(NOT TARGET drec::drec)  # It exists already in drec's own build.
  find_package(drec 0.1 REQUIRED)
endif()

add_executable(count_calls count_calls.cc)
target_link_libraries(count_calls PRIVATE drec::drec)

enable_testing()
add_test(NAME example_library COMMAND count_calls date.drec date)
set_tests_properties(example_library PROPERTIES TIMEOUT 60
  PASS_REGULAR_EXPRESSION "faithful over [1-9][0-9]* events.* 1 exit_group")
