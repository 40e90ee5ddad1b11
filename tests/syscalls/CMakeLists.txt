drec_test_program(syscalls drec_syscalls)

# The calls that the table must cover are those of the installed headers.
foreach(header unistd_64 unistd_32)
  add_custom_command(OUTPUT ${header}.macros
    COMMAND ${CMAKE_C_COMPILER} -E -dM -include asm/${header}.h -x c /dev/null
            -MD -MF ${header}.d -MT ${header}.macros -o ${header}.macros
    DEPFILE ${header}.d
    VERBATIM)
  target_sources(syscalls_tests PRIVATE ${header}.macros)
endforeach()
target_compile_definitions(syscalls_tests PRIVATE DREC_MACRO_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
# These include the kernel's headers, which clash with the C library's.
set_target_properties(syscalls_tests PROPERTIES UNITY_BUILD OFF)
