drec_layer(base FOLDERS . x86_64 USES fmt::fmt Threads::Threads)
