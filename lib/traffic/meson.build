sources = files(
    'framer.c', 'generator.c', 'lane.c', 'pacer.c', 'pause_source.c', 'reach.c', 'station.c',
    'template.c',
)
uses = [libs['base'], libs['wire'], libs['result'], libs['port'], libs['trial']]
