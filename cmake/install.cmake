# What `cmake --install` puts where. No installed file names the prefix, so the tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(staged ${PROJECT_BINARY_DIR}/package)

install(TARGETS drec drec_library EXPORT drec INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/drec TYPE INCLUDE PATTERN detail EXCLUDE)
# `drec cc` looks here, from its own folder.
cmake_path(SET beside_bin NORMALIZE ${CMAKE_INSTALL_BINDIR}/../share)
install(FILES include/drec/own_hash.h DESTINATION ${beside_bin}/drec/include/drec)

# The archive fits only the versions of the libraries that it was compiled for. So a client links
# them by their sonames, which also spares it their development packages.
set(link_flags -pthread)
foreach(file ${drec_needed_files})
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${file} OUTPUT_VARIABLE headers ERROR_QUIET)
  cmake_path(GET file FILENAME name)
  cmake_path(GET file PARENT_PATH folder)
  if(headers MATCHES "SONAME +([^\n]+)")
    set(name ${CMAKE_MATCH_1})
  endif()
  if(NOT folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
    list(APPEND link_flags -L${folder})
  endif()
  list(APPEND link_flags -l:${name})
endforeach()
target_link_libraries(drec_library INTERFACE "$<INSTALL_INTERFACE:${link_flags}>")

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/drec)
write_basic_package_version_file(${staged}/drec-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT drec NAMESPACE drec:: FILE drec-targets.cmake DESTINATION ${cmake_folder})
install(FILES cmake/package/drec-config.cmake cmake/package/drec-add-test.cmake
              ${staged}/drec-config-version.cmake DESTINATION ${cmake_folder})

list(JOIN link_flags " " drec_needed_flags)
file(RELATIVE_PATH drec_headers_from_lib
     ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/package/drec.pc.in ${staged}/drec.pc @ONLY)
install(FILES ${staged}/drec.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# drec_install_generated(FORM FOLDER NAME): what `drec --generate FORM` prints.
function(drec_install_generated form folder name)
  install(CODE "execute_process(COMMAND [[$<TARGET_FILE:drec>]] --generate ${form}
                                OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
                file(REMOVE [[${staged}/${name}]])  # An earlier install may have left it to root.
                file(WRITE [[${staged}/${name}]] \"\${text}\")")
  install(FILES ${staged}/${name} DESTINATION ${folder})
endfunction()

drec_install_generated(man ${CMAKE_INSTALL_MANDIR}/man1 drec.1)
drec_install_generated(bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions drec)
drec_install_generated(zsh ${CMAKE_INSTALL_DATADIR}/zsh/site-functions _drec)
drec_install_generated(fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d drec.fish)

# Laid out as in the checkout, so that the links between them hold.
set(doc_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/drec)
file(GLOB top_pages CONFIGURE_DEPENDS *.md)
install(FILES ${top_pages} LICENSE DESTINATION ${doc_folder})
install(DIRECTORY docs DESTINATION ${doc_folder})
install(DIRECTORY examples DESTINATION ${doc_folder} USE_SOURCE_PERMISSIONS
        PATTERN *.drec EXCLUDE PATTERN build EXCLUDE)
foreach(package ${drec_embedded_packages})
  install(FILES /usr/share/doc/${package}/copyright OPTIONAL
          DESTINATION ${doc_folder}/notices RENAME ${package})
endforeach()
