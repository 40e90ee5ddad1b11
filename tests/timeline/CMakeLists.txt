drec_test_program(timeline drec::drec drec_replayer)
target_sources(timeline_tests PRIVATE ../replay/altered_log.cc ../replay/guest_run.cc)
add_dependencies(timeline_tests guests)
target_compile_definitions(timeline_tests PRIVATE GUEST_PROGRAMS="${PROJECT_BINARY_DIR}/tests/replay/guests")

add_test(NAME timeline_on_old_kernel COMMAND timeline_tests --source-file=*stops_test.cc)
get_test_property(timeline ENVIRONMENT environment)
set_tests_properties(timeline_on_old_kernel PROPERTIES TIMEOUT 600 ENVIRONMENT
  "${environment};DREC_DISABLE=cpuid-faulting,debug-registers,pagemap-scan,write-tracking")
