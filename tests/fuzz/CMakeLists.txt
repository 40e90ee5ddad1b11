drec_test_program(fuzz drec_gdb)
target_sources(fuzz_tests PRIVATE ../logformat/opened_log.cc)
target_compile_definitions(fuzz_tests PRIVATE DREC_TESTS="${PROJECT_SOURCE_DIR}/tests")

# scripts/fuzz sets this, along with clang and the sanitizers. Any other build only compiles the
# entry points.
if(NOT DREC_LIBFUZZER)
  file(GLOB entry_points libfuzzer/*.cc)
  add_library(fuzz_entry_points OBJECT ${entry_points})
  target_link_libraries(fuzz_entry_points PRIVATE drec_base drec_warnings)
  target_compile_options(fuzz_entry_points PRIVATE -O0)
  return()
endif()

# With the sanitizers, the layers below drec_gdb would take many minutes to compile.
set(gdb_parsers
  replayer/gdb/condition.cc replayer/gdb/fields.cc replayer/gdb/packets.cc replayer/gdb/requests.cc
  replayer/gdb/x86_64/condition_filter.cc replayer/gdb/x86_64/register_file.cc
  replayer/gdb/x86_64/register_table.cc replayer/search/x86_64/code_builder.cc
  tracer/control/x86_64/instructions.cc)
list(TRANSFORM gdb_parsers PREPEND ${PROJECT_SOURCE_DIR}/)

add_executable(fuzz_log libfuzzer/log.cc log_target.cc log_mutator.cc ../logformat/opened_log.cc)
add_executable(fuzz_records libfuzzer/records.cc records_target.cc)
add_executable(fuzz_gdb libfuzzer/gdb.cc gdb_target.cc ${gdb_parsers})
add_executable(write_seeds libfuzzer/write_seeds.cc seeds.cc)
drec_compile_by_folder(fuzz_gdb ${gdb_parsers})
target_link_libraries(fuzz_log PRIVATE drec_logformat -fsanitize=fuzzer)
target_link_libraries(fuzz_records PRIVATE drec_logformat -fsanitize=fuzzer)
target_link_libraries(fuzz_gdb PRIVATE drec_base ${ZYDIS_LIBRARY} -fsanitize=fuzzer)
target_link_libraries(write_seeds PRIVATE drec_logformat)
