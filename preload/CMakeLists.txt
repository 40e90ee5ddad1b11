set(machine_folder ${CMAKE_CURRENT_SOURCE_DIR}/runtime/x86_64)

# The code that runs inside guests. Whatever flags the build was given, it gets no libc, no
# instrumentation and no vector registers.
set(freestanding -nostdlib -fno-sanitize=all -fno-lto -fno-stack-protector -fcf-protection=none)

# -fbuiltin inlines the small copies that XXH3 reads with, and -mtune avoids `rep` for small structs.
add_executable(drec_runtime
  runtime/x86_64/entry.S runtime/x86_64/string.cc runtime/blocking.cc runtime/handle_call.cc
  runtime/record_call.cc runtime/replay_call.cc runtime/steadying.cc
  ${PROJECT_SOURCE_DIR}/syscalls/table.cc)
target_include_directories(drec_runtime PRIVATE ${PROJECT_SOURCE_DIR} ${XxHash_INCLUDE_DIRS})
target_compile_options(drec_runtime PRIVATE ${freestanding} $<$<COMPILE_LANGUAGE:CXX>:
  -O2 -g -ffreestanding -fbuiltin -mgeneral-regs-only -mtune=skylake
  -fno-pie -fno-exceptions -fno-rtti -ffunction-sections
  -fno-asynchronous-unwind-tables -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS>)
target_link_libraries(drec_runtime PRIVATE drec_warnings)
target_link_options(drec_runtime PRIVATE ${freestanding} -static -no-pie
  LINKER:--gc-sections,--build-id=none,-T,${machine_folder}/runtime.ld)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS x86_64/entry_layout.h)
file(STRINGS x86_64/entry_layout.h addresses REGEX "define DREC_(AREA_START|SHARED_STATE) ")
foreach(line ${addresses})
  string(REGEX MATCH "(DREC_[A-Z_]+) (0x[0-9a-f]+)" unused "${line}")
  target_link_options(drec_runtime BEFORE PRIVATE LINKER:--defsym=${CMAKE_MATCH_1}=${CMAKE_MATCH_2})
endforeach()
set_target_properties(drec_runtime PROPERTIES LINK_DEPENDS ${machine_folder}/runtime.ld)

add_custom_command(OUTPUT runtime.bin DEPENDS drec_runtime
  COMMAND ${CMAKE_OBJCOPY} -O binary $<TARGET_FILE:drec_runtime> runtime.bin)

add_custom_command(OUTPUT vdso.so
  DEPENDS ${machine_folder}/vdso.S ${machine_folder}/vdso.ld x86_64/entry_layout.h
  COMMAND ${CMAKE_C_COMPILER} ${freestanding} -shared -s -I${PROJECT_SOURCE_DIR}
          -Wl,-T,${machine_folder}/vdso.ld,-soname=linux-vdso.so.1,--hash-style=both
          -Wl,--eh-frame-hdr,--build-id=none,-z,max-page-size=4096
          -o vdso.so ${machine_folder}/vdso.S)

# The supervisor's side: the two images, and the headers that describe them.
drec_layer(preload FOLDERS . USES drec_syscalls PkgConfig::XxHash)
target_sources(drec_preload PRIVATE embedded_images.S runtime.bin vdso.so)
set_source_files_properties(embedded_images.S PROPERTIES
  COMPILE_OPTIONS -Wa,-I${CMAKE_CURRENT_BINARY_DIR}
  OBJECT_DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/runtime.bin;${CMAKE_CURRENT_BINARY_DIR}/vdso.so")
