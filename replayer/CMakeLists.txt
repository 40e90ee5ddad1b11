drec_layer(inspect FOLDERS inspect inspect/x86_64 USES drec_base PkgConfig::Dw PkgConfig::Elf)
drec_layer(replayer FOLDERS . x86_64 USES drec_inspect drec_control drec_logformat)
