sources = files(
    'dataplane.c', 'describe.c', 'eal.c', 'embedded_backend.c', 'ethdev_clock.c',
    'ethdev_counters.c', 'ethdev_port.c', 'ethdev_queues.c', 'ethdev_setup.c', 'host_clock.c',
    'loops.c', 'pool.c', 'pool_stack.c', 'port_needs.c', 'ring_port.c', 'run_trial.c',
    'snapshots.c', 'standstill.c', 'supervisor.c', 'testbed_backend.c', 'testbed_plan.c',
    'testbed_reach.c',
)
uses = [
    libs['base'], libs['spec'], libs['result'], libs['port'], libs['trial'], libs['capture'],
    libs['traffic'], libs['analysis'], libs['fabric'], libs['host'],
    dependency('libdpdk', version: '>= 22.11', include_type: 'system'),
]

# Nothing calls it by name, so the program takes the object itself.
interposers = files('fanout.c')
