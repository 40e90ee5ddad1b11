drec_layer(workflows FOLDERS conduct diff hash report report/x86_64 USES drec_record drec_replayer)
