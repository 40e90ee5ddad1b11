drec_layer(logformat FOLDERS . USES drec_syscalls CapnProto::capnp PkgConfig::Zstd PkgConfig::XxHash)
