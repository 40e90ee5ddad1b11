drec_layer(syscalls FOLDERS . x86_64 USES drec_base drec::seccomp)
