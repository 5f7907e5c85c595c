sources = files(
    'bench.c', 'cells.c', 'curve.c', 'curve_fit.c', 'doubts.c', 'envelope.c', 'experiment.c',
    'filler.c', 'holds.c', 'levels.c', 'marks.c', 'paths.c', 'queues.c', 'rates.c', 'response.c',
    'resume_level.c', 'search.c', 'shares.c', 'storms.c', 'survey.c', 'watchdog_timing.c',
)
uses = [libs['base'], libs['wire'], libs['spec'], libs['result'], libs['trial']]
