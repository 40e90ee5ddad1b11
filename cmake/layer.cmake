add_library(drec_warnings INTERFACE)
target_compile_options(drec_warnings INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion>
  $<$<BOOL:${DREC_WERROR}>:-Werror>)

# drec_precompile(TARGET [header...])
# Parses the standard headers once, where the target is large enough to gain. ccache gains more, and
# cannot cache what uses a precompiled header.
function(drec_precompile target)
  get_target_property(sources ${target} SOURCES)
  list(LENGTH sources count)
  if(count LESS 8 OR CMAKE_CXX_COMPILER_LAUNCHER)
    return()
  endif()
  foreach(header algorithm chrono condition_variable deque filesystem functional map memory mutex
                 optional set span string thread variant vector fmt/core.h ${ARGN})
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
endfunction()

# drec_layer(NAME FOLDERS folder... [USES library...])
# One layer of the architecture: the static library drec_NAME, from the sources in FOLDERS.
function(drec_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "FOLDERS;USES")
  list(TRANSFORM layer_FOLDERS APPEND /*.cc OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(drec_${name} STATIC ${sources})
  set_target_properties(drec_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(drec_${name} PRIVATE -fno-semantic-interposition)
  target_include_directories(drec_${name} PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(drec_${name} PUBLIC ${layer_USES} PRIVATE drec_warnings)
  drec_precompile(drec_${name})
endfunction()
