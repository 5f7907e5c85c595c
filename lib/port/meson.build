sources = files('clock_map.c')
uses = [libs['base'], libs['wire'], libs['result']]
