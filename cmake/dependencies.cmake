# Every library comes from the distribution; scripts/install-dependencies lists the packages.
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(CapnProto REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(XxHash REQUIRED IMPORTED_TARGET libxxhash)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)

# Loading these as shared libraries would double the time that drec takes to start.
option(DREC_STATIC_DEPENDENCIES "Link dependencies statically where archives are installed"
       ${PROJECT_IS_TOP_LEVEL})

# drec_dependency(TARGET library... [ARCHIVES_NEED library...])
function(drec_dependency target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "ARCHIVES_NEED")
  foreach(name ${given_UNPARSED_ARGUMENTS} ${given_ARCHIVES_NEED})
    find_library(DREC_${name}_ARCHIVE lib${name}.a)
    list(APPEND files ${DREC_${name}_ARCHIVE})
  endforeach()
  if(NOT DREC_STATIC_DEPENDENCIES OR files MATCHES "NOTFOUND")
    set(files "")
    foreach(name ${given_UNPARSED_ARGUMENTS})
      find_library(DREC_${name}_LIBRARY ${name} REQUIRED)
      list(APPEND files ${DREC_${name}_LIBRARY})
    endforeach()
  endif()
  add_library(${target} INTERFACE IMPORTED GLOBAL)
  target_link_libraries(${target} INTERFACE ${files})
endfunction()

drec_dependency(drec::capnp capnp kj)
drec_dependency(drec::elfutils dw elf ARCHIVES_NEED z lzma bz2 zstd)
drec_dependency(drec::seccomp seccomp)
drec_dependency(drec::zstd zstd)
