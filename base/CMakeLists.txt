drec_layer(base FOLDERS . x86_64 USES fmt::fmt Threads::Threads)
set_source_files_properties(version.cc PROPERTIES
  COMPILE_DEFINITIONS DREC_VERSION="${PROJECT_VERSION}")
