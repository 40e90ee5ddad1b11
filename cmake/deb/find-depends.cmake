# Run by cpack: finds the packages that the program needs to run, and a client of the library to link.
# dpkg-shlibdeps cannot read an archive, so it gets all of libdrec.a as a shared object.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)
set(work ${CPACK_TOPLEVEL_DIRECTORY}/depends)
file(WRITE ${work}/debian/control "")  # It insists on one.

execute_process(
  COMMAND ${CPACK_DREC_COMPILER} -shared -o client.so -Wl,--no-undefined -Wl,--whole-archive
          ${usr}/${CPACK_DREC_LIBDIR}/libdrec.a -Wl,--no-whole-archive -Wl,--no-as-needed
          ${CPACK_DREC_NEEDED_FILES}
  WORKING_DIRECTORY ${work} COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND dpkg-shlibdeps -O --warnings=0 client.so ${usr}/bin/drec
  WORKING_DIRECTORY ${work} OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "shlibs:Depends=" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${found}")
