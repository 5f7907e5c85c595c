sources = files('flow_counts.c', 'judgement.c', 'nic_counters.c', 'observed.c', 'result.c')
uses = [libs['base'], libs['wire'], meson.get_compiler('c').find_library('m')]
