find_program(PYTHON python3 REQUIRED)
add_test(NAME architecture COMMAND ${PYTHON} -B -m unittest
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(architecture PROPERTIES TIMEOUT 60)
