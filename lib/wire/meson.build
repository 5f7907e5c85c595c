sources = files('build.c', 'icrc.c', 'opcode.c', 'parse.c', 'pause.c', 'qos.c')
uses = [libs['base'], dependency('libisal'), dependency('zlib')]
