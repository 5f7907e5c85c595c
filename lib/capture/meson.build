sources = files(
    'capture.c', 'classic_writer.c', 'files.c', 'filter.c', 'input.c', 'pcap_reader.c',
    'pcapng_reader.c', 'pcapng_writer.c', 'playlist.c', 'reader.c', 'recorder.c', 'sniffer.c',
)
uses = [
    libs['base'], libs['wire'], libs['result'], dependency('libpcap'), dependency('zlib'),
    dependency('libzstd'), meson.get_compiler('c').find_library('magic'),
]
