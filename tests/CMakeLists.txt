find_package(doctest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(drec_test_support STATIC ${support_sources})
target_link_libraries(drec_test_support PUBLIC drec_base drec_warnings doctest::doctest
                                               ${RAPIDCHECK_LIBRARY})

# drec_test_program(NAME library...)
# The doctest program NAME_tests, from the sources in the current folder.
function(drec_test_program name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE drec_test_support ${ARGN})
  target_compile_options(${name}_tests PRIVATE -O0)  # They take longer to compile than to run.
  drec_compile_by_folder(${name}_tests ${sources})
  add_test(NAME ${name} COMMAND ${name}_tests)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
    "RC_PARAMS=seed=1;XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test-cache")
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
