# Run by cpack: changes the staged tree where Debian's policy differs from a plain install.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)
set(doc ${usr}/share/doc/drec)

file(RENAME ${usr}/share/zsh/site-functions ${usr}/share/zsh/vendor-completions)

set(overrides ${usr}/share/lintian/overrides)
file(WRITE ${overrides}/drec "# drec exists for one architecture.
drec: pkg-config-unavailable-for-cross-compilation *
")
file(CHMOD ${overrides}/drec PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)

file(RENAME ${doc}/LICENSE ${doc}/copyright)
file(CREATE_LINK copyright ${doc}/LICENSE SYMBOLIC)  # The pages link to it.
file(APPEND ${doc}/copyright "
The program and the library also hold code from these Debian packages. Their
notices and terms are in /usr/share/doc/drec/notices.

")
foreach(package ${CPACK_DREC_EMBEDDED_PACKAGES})
  if(NOT EXISTS ${doc}/notices/${package})
    message(FATAL_ERROR "/usr/share/doc/${package}/copyright is missing; reinstall ${package}")
  endif()
  file(APPEND ${doc}/copyright "  ${package}\n")
endforeach()

string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${doc}/changelog "drec (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium

  * Release ${CPACK_PACKAGE_VERSION}.

 -- ${CPACK_PACKAGE_CONTACT}  ${date}
")
file(CHMOD ${doc}/changelog PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)

execute_process(COMMAND gzip -9n ${doc}/changelog ${usr}/share/man/man1/drec.1
                COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${CPACK_DREC_STRIP} --strip-debug --remove-section=.comment
                        ${usr}/${CPACK_DREC_LIBDIR}/libdrec.a COMMAND_ERROR_IS_FATAL ANY)
