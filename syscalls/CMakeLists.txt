drec_layer(syscalls FOLDERS . x86_64 USES drec_base drec::seccomp)
# The kernel's headers, which it needs, clash with the C library's.
set_source_files_properties(table.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
