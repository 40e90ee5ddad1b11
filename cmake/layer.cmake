add_library(drec_warnings INTERFACE)
target_compile_options(drec_warnings INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion>
  $<$<BOOL:${DREC_WERROR}>:-Werror>)

# drec_compile_by_folder(TARGET source...)
# Most of a build goes into headers and their templates, so the sources of one folder are compiled as
# one unit, in a fifth of the time. Their private names must differ.
function(drec_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # It takes each source for a header, in which no type is private.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  foreach(source ${ARGN})
    file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR} ${source})
    cmake_path(GET relative PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} unit)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
endfunction()

# drec_layer(NAME FOLDERS folder... [USES library...])
# One layer of the architecture: the static library drec_NAME, from the sources in FOLDERS.
function(drec_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "FOLDERS;USES")
  list(TRANSFORM layer_FOLDERS APPEND /*.cc OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(drec_${name} STATIC ${sources})
  set_property(GLOBAL APPEND PROPERTY DREC_LAYERS drec_${name})
  # A client's shared library may hold drec, and then exports none of it.
  set_target_properties(drec_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON
                        CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_include_directories(drec_${name} PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(drec_${name} PUBLIC ${layer_USES} PRIVATE drec_warnings)
  drec_compile_by_folder(drec_${name} ${sources})
endfunction()
