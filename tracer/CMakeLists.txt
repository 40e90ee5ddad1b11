drec_layer(code FOLDERS control/code control/code/x86_64
           USES drec_base ${ZYDIS_LIBRARY})
drec_layer(control FOLDERS control control/x86_64
           USES drec_code drec_preload drec_hashcheck)
drec_layer(record FOLDERS record record/calls record/interruptions record/positions
                         record/signals record/tasks record/domains record/guest_filters
                         record/perturb record/perturb/x86_64 record/faults
                         record/chaos record/clocks
                         record/steady record/steady/x86_64 record/x86_64
           USES drec_control drec_logformat)
