executable(
    'rocebench',
    files(
        'console.c', 'doctor.c', 'doctor_options.c', 'main.c', 'options.c', 'run.c', 'run_inputs.c',
        'run_options.c',
    ),
    dependencies: [
        libs['capture'], libs['checks'], libs['report'], libs['fabric'], libs['dataplane'],
        libs['doctor'],
    ],
    install: true,
)
