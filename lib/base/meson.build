sources = files(
    'address.c', 'agenda.c', 'arena.c', 'error.c', 'format.c', 'histogram.c', 'index.c',
    'random.c', 'series.c', 'text.c', 'units.c',
)
uses = []
