# tests/fake_host.py preloads this into the unmodified program.
shared_module(
    'fake_mlx5',
    files(
        'clock.c', 'config.c', 'counters.c', 'dcb.c', 'devargs.c', 'devlink.c', 'eal.c', 'ethdev.c',
        'ethtool.c', 'frame.c', 'link.c', 'log.c', 'netlink.c', 'receive.c', 'transmit.c', 'wire.c',
    ),
    dependencies: [
        dependency('libdpdk', include_type: 'system'), dependency('libmnl'), dependency('threads'),
        meson.get_compiler('c').find_library('dl', required: false),
    ],
)
