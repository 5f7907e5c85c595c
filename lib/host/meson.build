sources = files(
    'card.c', 'dcb.c', 'device.c', 'netlink.c', 'packet_socket.c', 'placement.c', 'qos_match.c',
    'rights.c', 'roce_engine.c', 'route.c', 'sysfs.c',
)
uses = [
    libs['base'], libs['wire'], libs['spec'], libs['result'], dependency('libmnl'),
    dependency('numa'),
]
