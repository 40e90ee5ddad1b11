drec_test_program(logformat drec_logformat)
set_source_files_properties(tasks_test.cc PROPERTIES COMPILE_DEFINITIONS
                            DREC_VERSION_1_LOG="${CMAKE_CURRENT_SOURCE_DIR}/version_1.bin")
