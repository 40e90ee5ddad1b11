add_library(drec_warnings INTERFACE)
target_compile_options(drec_warnings INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion>
  $<$<BOOL:${DREC_WERROR}>:-Werror>)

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
endfunction()
