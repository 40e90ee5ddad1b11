drec_layer(hashcheck FOLDERS . USES drec_base PkgConfig::XxHash)
