# The guests are built as their own `build:` line says, whatever flags drec is built with.
file(GLOB guest_sources CONFIGURE_DEPENDS ../guests/*.c ../guests/*.cc)
file(GLOB guest_headers CONFIGURE_DEPENDS ../guests/*.h)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/guests)
foreach(source ${guest_sources})
  cmake_path(GET source STEM name)
  file(STRINGS ${source} build_line REGEX "^// build: ")
  if(build_line)
    string(REPLACE "// build: " "" command "${build_line}")
    separate_arguments(command UNIX_COMMAND "${command}")
  elseif(source MATCHES "cc$")
    set(command c++ -std=c++20 -O2 -g)
  else()
    set(command cc -O2 -g)
  endif()
  add_custom_command(OUTPUT guests/${name} DEPENDS ${source} ${guest_headers}
                     COMMAND ${command} -o guests/${name} ${source})
  list(APPEND guests guests/${name})
endforeach()
add_custom_target(guests DEPENDS ${guests})

drec_test_program(replay drec::drec drec_control drec_logformat)
add_dependencies(replay_tests guests)
target_compile_definitions(replay_tests PRIVATE
  GUEST_SOURCES="${PROJECT_SOURCE_DIR}/tests/guests" GUEST_PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}/guests")

# Once more with the fallback for every optional feature, and with few descriptors.
add_test(NAME replay_on_old_kernel COMMAND sh -c "ulimit -Sn 1024 && exec \"$0\"" $<TARGET_FILE:replay_tests>)
get_test_property(replay ENVIRONMENT environment)
set_tests_properties(replay_on_old_kernel PROPERTIES TIMEOUT 600 ENVIRONMENT
  "${environment};DREC_DISABLE=cpuid-faulting,pagemap-scan,syscall-dispatch,write-tracking")
