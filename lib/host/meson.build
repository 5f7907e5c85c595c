sources = files(
    'card.c', 'dcb.c', 'device.c', 'netlink.c', 'packet_socket.c', 'placement.c', 'qos_match.c',
    'roce_engine.c', 'sysfs.c',
)
uses = [libs['base'], libs['wire'], libs['spec'], libs['result'], dependency('libmnl'), dependency('numa')]
