sources = files(
    'card.c', 'dcb.c', 'device.c', 'ethtool.c', 'interface.c', 'netlink.c', 'nic_qos_session.c',
    'packet_socket.c', 'placement.c', 'preflight.c', 'qos_match.c', 'rights.c', 'roce_engine.c', 'route.c', 'sysfs.c',
)
uses = [
    libs['base'], libs['wire'], libs['spec'], libs['result'], dependency('libmnl'),
    dependency('numa'),
]
