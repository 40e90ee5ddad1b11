# Every library comes from the distribution; scripts/install-dependencies lists the packages.
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(CapnProto REQUIRED)
find_package(cereal REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(XxHash REQUIRED IMPORTED_TARGET libxxhash)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)

# Each shared library adds to the time that drec takes to start.
option(DREC_STATIC_DEPENDENCIES "Link libstdc++, Cap'n Proto and zstd statically"
       ${PROJECT_IS_TOP_LEVEL})

# What libdrec.a leaves undefined: the files of those libraries, and the targets for this build.
get_target_property(drec_needed_files fmt::fmt LOCATION)
list(APPEND drec_needed_files ${XxHash_LINK_LIBRARIES} ${ZYDIS_LIBRARY})
set(drec_needed_targets fmt::fmt PkgConfig::XxHash ${ZYDIS_LIBRARY} Threads::Threads)

# drec_dependency(TARGET [MAY_BE_STATIC] library...)
function(drec_dependency target)
  cmake_parse_arguments(PARSE_ARGV 1 given MAY_BE_STATIC "" "")
  set(files "")
  set(archives "")
  foreach(name ${given_UNPARSED_ARGUMENTS})
    find_library(DREC_${name}_LIBRARY ${name} REQUIRED)
    find_library(DREC_${name}_ARCHIVE lib${name}.a)
    list(APPEND files ${DREC_${name}_LIBRARY})
    list(APPEND archives ${DREC_${name}_ARCHIVE})
  endforeach()
  set(drec_needed_files ${drec_needed_files} ${files} PARENT_SCOPE)
  set(drec_needed_targets ${drec_needed_targets} ${target} PARENT_SCOPE)
  if(given_MAY_BE_STATIC AND DREC_STATIC_DEPENDENCIES AND NOT archives MATCHES NOTFOUND)
    set(files ${archives})
  endif()
  add_library(${target} INTERFACE IMPORTED GLOBAL)
  target_link_libraries(${target} INTERFACE ${files})
endfunction()

drec_dependency(drec::capnp MAY_BE_STATIC capnp kj)
drec_dependency(drec::zstd MAY_BE_STATIC zstd)
# These are under the LGPL. Whoever passed on a drec that held them would owe their source too.
drec_dependency(drec::elfutils dw elf)
drec_dependency(drec::seccomp seccomp)

# The Debian packages of all code that is compiled into drec, if only from headers.
set(drec_embedded_packages libcapnp-dev libcereal-dev libcli11-dev libfmt-dev libxxhash-dev
    libzstd-dev libzycore-dev libzydis-dev nlohmann-json3-dev)
