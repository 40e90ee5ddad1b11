drec_layer(workflows FOLDERS conduct diff hash USES drec_record drec_replayer)
