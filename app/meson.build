program = executable(
    'rocebench',
    files(
        'analyze.c', 'bench_session.c', 'capture.c', 'compare.c', 'console.c', 'discover.c',
        'doctor.c', 'doctor_options.c', 'help.c', 'hook.c', 'import.c', 'interruption.c',
        'launch.c', 'live.c', 'main.c', 'moment.c', 'options.c', 'output.c', 'policy_file.c',
        'profile_file.c', 'provenance.c',
        'recording.c', 'repetition.c', 'replay.c', 'replay_options.c', 'report.c', 'rig.c',
        'rig_options.c', 'run.c', 'run_inputs.c', 'run_options.c', 'run_sweep.c', 'schema.c',
        'session.c', 'verify.c', 'watching.c',
    ) + interposers,
    dependencies: [
        libs['capture'], libs['checks'], libs['report'], libs['fabric'], libs['dataplane'],
        libs['doctor'], libs['verify'], libs['discover'], libs['study'], libs['counters'],
        libs['sketch'], libs['replay'], libs['import'], libs['cluster'],
    ],
    link_depends: mpi_modules,
    build_rpath: '$ORIGIN/../lib/cluster',
    install_rpath: get_option('prefix') / module_folder,
    install: true,
)
