drec_test_program(gdb drec_gdb)
