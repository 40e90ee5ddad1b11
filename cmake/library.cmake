# drec::drec, which clients link: all layers in one archive. They see include/ and nothing else.
get_property(layers GLOBAL PROPERTY DREC_LAYERS)
list(TRANSFORM layers REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_library(drec_library STATIC ${objects})
add_library(drec::drec ALIAS drec_library)
set_target_properties(drec_library PROPERTIES OUTPUT_NAME drec EXPORT_NAME drec LINKER_LANGUAGE CXX)
target_include_directories(drec_library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(drec_library INTERFACE cxx_std_20)

list(TRANSFORM drec_needed_targets REPLACE ".+" "$<BUILD_INTERFACE:$<LINK_ONLY:\\0>>"
     OUTPUT_VARIABLE needed)
target_link_libraries(drec_library INTERFACE ${needed})
