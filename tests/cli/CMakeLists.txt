find_program(PYTHON python3 REQUIRED)

add_executable(cli_diverge programs/diverge.c)
target_compile_options(cli_diverge PRIVATE -O0 -g)
set_target_properties(cli_diverge PROPERTIES OUTPUT_NAME diverge)

add_executable(cli_restricted programs/restricted.c)
target_link_libraries(cli_restricted PRIVATE drec::seccomp)
set_target_properties(cli_restricted PROPERTIES OUTPUT_NAME restricted)

add_executable(cli_show_cpu programs/show_cpu.c)
target_link_libraries(cli_show_cpu PRIVATE m)
target_link_options(cli_show_cpu PRIVATE LINKER:-z,lazy)
set_target_properties(cli_show_cpu PROPERTIES OUTPUT_NAME show_cpu)

add_executable(cli_await_deadlines programs/await_deadlines.c)
target_link_libraries(cli_await_deadlines PRIVATE pthread rt)
set_target_properties(cli_await_deadlines PROPERTIES OUTPUT_NAME await_deadlines)

add_executable(cli_print_noise programs/print_noise.c)
set_target_properties(cli_print_noise PROPERTIES OUTPUT_NAME print_noise)

add_executable(cli_random_filters programs/random_filters.c)
set_target_properties(cli_random_filters PROPERTIES OUTPUT_NAME random_filters)

add_executable(cli_report_signals programs/report_signals.c)
set_target_properties(cli_report_signals PROPERTIES OUTPUT_NAME report_signals)

add_executable(cli_show_self programs/show_self.c)
set_target_properties(cli_show_self PROPERTIES OUTPUT_NAME show_self)

add_library(cli_signal_extension MODULE programs/signal_extension.c)
set_target_properties(cli_signal_extension PROPERTIES OUTPUT_NAME signal_extension PREFIX "")

set(variables DREC=$<TARGET_FILE:drec> DREC_TEST_PROGRAMS=${CMAKE_CURRENT_BINARY_DIR}
              XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test-cache)
file(GLOB modules CONFIGURE_DEPENDS test_*.py)
foreach(file ${modules})
  cmake_path(GET file STEM module)
  string(REGEX REPLACE ^test_ cli_ name ${module})
  add_test(NAME ${name} COMMAND ${PYTHON} -B -m unittest ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT "${variables}")
endforeach()

# debugged_guest(NAME SOURCE COMPILER flag...)
# gdb's view depends on the flags, so none come from the build's own settings.
add_custom_target(cli_debugged ALL)
function(debugged_guest name source compiler)
  set(path ${CMAKE_CURRENT_SOURCE_DIR}/${source})
  add_custom_command(OUTPUT debugged_${name} DEPENDS ${path}
                     COMMAND ${compiler} -O0 -g -w ${path} ${ARGN} -o debugged_${name})
  target_sources(cli_debugged PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/debugged_${name})
endfunction()

find_program(MUSL_GCC musl-gcc REQUIRED)
foreach(name single threaded forking loading registers spinning)
  debugged_guest(${name} debugged/${name}.c ${CMAKE_C_COMPILER} -pthread -ldl)
endforeach()
debugged_guest(single_static debugged/single.c ${CMAKE_C_COMPILER} -static)
debugged_guest(loading_musl debugged/loading.c ${MUSL_GCC})
debugged_guest(plugin debugged/plugin.c ${CMAKE_C_COMPILER} -shared -fPIC)
debugged_guest(plugin_musl debugged/plugin.c ${MUSL_GCC} -shared -fPIC)
debugged_guest(sessions ../../examples/debugging/sessions.c ${CMAKE_C_COMPILER})
