file(GLOB entries CONFIGURE_DEPENDS * */x86_64)
list(FILTER entries EXCLUDE REGEX CMakeLists.txt$)
drec_layer(workflows FOLDERS ${entries} USES drec_record drec_replayer)
target_link_libraries(drec_workflows PRIVATE cereal::cereal)
