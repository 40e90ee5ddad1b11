cmake_minimum_required(VERSION 3.22)
project(parts CXX)
find_package(Threads REQUIRED)

add_library(parse SHARED parse.cc)
add_executable(sum sum.cc)
target_link_libraries(sum PRIVATE parse Threads::Threads)

enable_testing()
add_test(NAME sum COMMAND sum 1 x 20 -3)
set_tests_properties(sum PROPERTIES PASS_REGULAR_EXPRESSION "sum 21, 2 refused")
