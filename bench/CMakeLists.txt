add_executable(read_clock read_clock.c)
target_compile_options(read_clock PRIVATE -O2)
target_link_libraries(read_clock PRIVATE drec_warnings)
