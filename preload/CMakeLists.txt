drec_layer(preload FOLDERS . USES drec_base)
