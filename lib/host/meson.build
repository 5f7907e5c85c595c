sources = files('device.c', 'packet_socket.c', 'placement.c')
uses = [libs['base'], libs['spec'], dependency('numa')]
