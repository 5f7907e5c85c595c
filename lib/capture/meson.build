sources = files('capture.c', 'classic_writer.c', 'pcapng_writer.c')
uses = [libs['base'], libs['result'], dependency('libpcap')]
