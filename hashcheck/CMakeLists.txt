drec_layer(hashcheck FOLDERS . USES drec_base PkgConfig::XxHash)

drec_layer(compiler FOLDERS compiler compiler/x86_64 USES drec_base PkgConfig::XxHash)
set(machine_folder ${CMAKE_CURRENT_SOURCE_DIR}/compiler/x86_64)
target_sources(drec_compiler PRIVATE ${machine_folder}/embedded_support.S)
set_source_files_properties(${machine_folder}/embedded_support.S PROPERTIES
  COMPILE_OPTIONS -Wa,-I${machine_folder} OBJECT_DEPENDS ${machine_folder}/support.s)
