drec_layer(inspect FOLDERS inspect inspect/x86_64 USES drec_base drec::elfutils ${ZYDIS_LIBRARY})
drec_layer(replayer FOLDERS . x86_64 search search/x86_64 blocks blocks/x86_64
           timeline timeline/x86_64
           USES drec_inspect drec_control drec_logformat drec::seccomp)
target_sources(drec_replayer PRIVATE blocks/x86_64/trace_routine.S)
drec_layer(gdb FOLDERS gdb gdb/x86_64 USES drec_replayer)
