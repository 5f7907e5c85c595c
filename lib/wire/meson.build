sources = files(
    'build.c', 'icrc.c', 'lldp.c', 'neighbour.c', 'opcode.c', 'parse.c', 'pause.c', 'qos.c',
)
uses = [libs['base'], dependency('libisal'), dependency('zlib')]
