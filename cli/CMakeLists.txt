find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(drec ${sources})
add_executable(drec::cli ALIAS drec)
set_target_properties(drec PROPERTIES RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>
                                      EXPORT_NAME cli)
if(NOT PROJECT_IS_TOP_LEVEL AND NOT DREC_INSTALL)
  set_target_properties(drec PROPERTIES EXCLUDE_FROM_ALL TRUE)
endif()
# `drec cc` looks for it there.
configure_file(../include/drec/own_hash.h ${PROJECT_BINARY_DIR}/share/drec/include/drec/own_hash.h
               COPYONLY)

target_include_directories(drec PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(drec PRIVATE drec::drec drec_warnings CLI11::CLI11 fmt::fmt
                                   nlohmann_json::nlohmann_json)

# The commands have private names in common, so each is a unit of its own. ccache gains more than a
# precompiled header does, and cannot cache what uses one.
file(GLOB in_subfolders CONFIGURE_DEPENDS */*.cc)
drec_compile_by_folder(drec ${in_subfolders})
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  target_precompile_headers(drec PRIVATE <algorithm> <chrono> <filesystem> <functional> <map> <memory>
                            <mutex> <optional> <set> <span> <string> <thread> <vector> <fmt/core.h>)
endif()

# Loading libstdc++ takes a tenth of a short recording, and a shared fmt would bring it back.
if(DREC_STATIC_DEPENDENCIES)
  target_link_options(drec PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
endif()
