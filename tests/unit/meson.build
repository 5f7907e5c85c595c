# tests/test_unit.py runs these, from this build and from one with sanitizers.
unit_tests = [
    'analyzer', 'capture', 'checks', 'clock_map', 'curve_fit', 'dcqcn', 'framer', 'neighbour',
    'pacer', 'pause_source', 'placement', 'recorder', 'search', 'send_queue', 'sequence', 'share',
    'staged_file', 'statistics', 'study', 'study_shortcuts', 'timers', 'units', 'wire',
]

under_test = [
    libs['traffic'], libs['analysis'], libs['fabric'], libs['checks'], libs['host'], libs['measure'],
    libs['study'], dependency('cmocka'),
]
support = static_library('support', 'support.c', dependencies: under_test)

foreach name : unit_tests
    program = executable(
        'test_' + name,
        'test_' + name + '.c',
        link_with: support,
        dependencies: under_test,
    )
    test(name, program)
endforeach

test('pool', executable(
    'test_pool',
    'test_pool.c',
    dependencies: [
        libs['dataplane'], dependency('cmocka'), dependency('libdpdk', include_type: 'system'),
    ],
))
