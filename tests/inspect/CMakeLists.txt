drec_test_program(inspect drec_inspect)
target_compile_definitions(inspect_tests PRIVATE
  GUEST_FOLDER="${CMAKE_CURRENT_BINARY_DIR}"
  GUEST_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/guests/call_chain.c")

find_program(MUSL_GCC musl-gcc REQUIRED)

# unwound_guest(NAME SOURCE COMPILER flag...)
# The flags are what is being tested, so none come from the build's own settings.
function(unwound_guest name source compiler)
  set(path ${CMAKE_CURRENT_SOURCE_DIR}/guests/${source})
  add_custom_command(OUTPUT ${name} COMMAND ${compiler} ${ARGN} ${path} -o ${name} DEPENDS ${path})
  target_sources(inspect_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name})
endfunction()

set(cc ${CMAKE_C_COMPILER})
unwound_guest(call_chain_debug call_chain.c ${cc} -O2 -g -fPIE -pie)
unwound_guest(call_chain_unoptimized call_chain.c ${cc} -O0 -g)
unwound_guest(call_chain_symbols call_chain.c ${cc} -O2)
unwound_guest(call_chain_stripped call_chain.c ${cc} -O2 -s)
unwound_guest(call_chain_no_pie call_chain.c ${cc} -O2 -g -fno-pie -no-pie)
unwound_guest(call_chain_static call_chain.c ${cc} -O2 -g -static)
unwound_guest(call_chain_no_tables call_chain.c ${cc} -O0 -fno-asynchronous-unwind-tables)
unwound_guest(call_chain_musl call_chain.c ${MUSL_GCC} -O2 -g)
unwound_guest(call_chain_musl_static call_chain.c ${MUSL_GCC} -O2 -g -static)
unwound_guest(methods methods.cc ${CMAKE_CXX_COMPILER} -O0 -g)
