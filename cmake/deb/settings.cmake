# The Debian package, which `cpack` makes in the build folder.
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The drec authors <maintainers@drec.invalid>" CACHE STRING
    "The maintainer of the Debian package")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "record a program and replay it exactly")
set(CPACK_PACKAGE_DESCRIPTION [[
drec records a Linux x86-64 program with all its processes and threads, and
replays it instruction for instruction, also in gdb and backwards. It needs no
hardware counters, privileges or recompiling. It also hunts flaky tests, tries
error paths, groups a fuzzer's crashes and compares programs.

This package holds the program, and the C++20 library with its headers.]])
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS gdb)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "g++ | clang, cmake")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/follow-policy.cmake
                            ${CMAKE_CURRENT_LIST_DIR}/find-depends.cmake)
set(CPACK_DREC_COMPILER ${CMAKE_CXX_COMPILER})
set(CPACK_DREC_STRIP ${CMAKE_STRIP})
set(CPACK_DREC_LIBDIR ${CMAKE_INSTALL_LIBDIR})
set(CPACK_DREC_NEEDED_FILES ${drec_needed_files})
set(CPACK_DREC_EMBEDDED_PACKAGES ${drec_embedded_packages})
include(CPack)
