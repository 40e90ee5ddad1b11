drec_layer(logformat FOLDERS . USES drec_syscalls drec::capnp drec::zstd PkgConfig::XxHash)

# The schema's code is included as "logformat/log.capnp.h". It is not ours to warn about.
set(CAPNPC_SRC_PREFIX ${PROJECT_SOURCE_DIR})
set(CAPNPC_OUTPUT_DIR ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${CAPNPC_OUTPUT_DIR})
capnp_generate_cpp(schema_source schema_header log.capnp)
set_source_files_properties(${schema_source} PROPERTIES COMPILE_OPTIONS -w)
target_sources(drec_logformat PRIVATE ${schema_source} ${schema_header})
target_include_directories(drec_logformat SYSTEM PUBLIC ${CAPNPC_OUTPUT_DIR})

# Only some builds of xxHash can choose their vector instructions at run time.
include(CheckCXXSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::XxHash)
check_cxx_symbol_exists(XXH3_64bits_withSeed_dispatch xxh_x86dispatch.h DREC_XXHASH_DISPATCHES)
if(DREC_XXHASH_DISPATCHES)
  set_source_files_properties(chunk.cc PROPERTIES COMPILE_DEFINITIONS DREC_XXHASH_DISPATCHES)
endif()
