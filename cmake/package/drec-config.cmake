# Gives the library drec::drec, the program drec::cli and the function drec_add_test.
include("${CMAKE_CURRENT_LIST_DIR}/drec-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/drec-add-test.cmake")
