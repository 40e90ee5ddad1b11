# Builds on its own too: cmake -S examples/library -B build-example
cmake_minimum_required(VERSION 3.22)
project(count_calls LANGUAGES CXX)

if(NOT TARGET drec::drec)
  add_subdirectory(../.. drec EXCLUDE_FROM_ALL)  # Wherever your copy of drec is.
endif()

add_executable(count_calls count_calls.cc)
target_link_libraries(count_calls PRIVATE drec::drec)

enable_testing()
add_test(NAME example_library COMMAND count_calls date.drec date)
set_tests_properties(example_library PROPERTIES TIMEOUT 60
  PASS_REGULAR_EXPRESSION "faithful over [1-9][0-9]* events.* 1 exit_group")
