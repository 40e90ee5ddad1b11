drec_test_program(code drec_code ${CMAKE_DL_LIBS})

set(fixture_base 0x400000)
target_compile_definitions(code_tests PRIVATE FIXTURE_BASE=${fixture_base}
                           FIXTURE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")

# code_fixture(NAME option...)
# Not a target of CMake's own, so that flags such as a sanitizer's leave its layout alone.
function(code_fixture name)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/fixture.S)
  add_custom_command(OUTPUT code_fixture_${name} DEPENDS ${source} VERBATIM
    COMMAND ${CMAKE_C_COMPILER} -nostdlib -static -no-pie -Wl,-z,separate-code
            -Wl,-Ttext-segment=${fixture_base} ${ARGN} ${source} -o code_fixture_${name})
  target_sources(code_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/code_fixture_${name})
endfunction()

code_fixture(indexed -DWITH_CFI -Wl,--eh-frame-hdr -s)
code_fixture(unindexed -DWITH_CFI -Wl,--no-eh-frame-hdr -s)
code_fixture(symbols -DWITH_SIZES)
code_fixture(bare -s)

add_custom_command(OUTPUT code_fixture_labels DEPENDS code_fixture_symbols VERBATIM
                   COMMAND ${CMAKE_NM} code_fixture_symbols > code_fixture_labels)
target_sources(code_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/code_fixture_labels)
