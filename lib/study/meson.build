sources = files(
    'alignment.c', 'analyze.c', 'between.c', 'bursts.c', 'claims.c', 'copies.c', 'crossings.c',
    'fates.c', 'find_between.c', 'find_in_capture.c', 'find_loss.c', 'find_marks.c',
    'find_pauses.c', 'find_stalls.c', 'halves.c', 'marks.c', 'pairing.c', 'pausers.c',
    'psn_track.c', 'reaction.c', 'requests.c', 'responses.c', 'roce.c', 'rows.c', 'sighting.c',
    'study.c', 'trigger_watch.c',
)
uses = [libs['base'], libs['wire'], libs['spec'], libs['result'], libs['capture'], libs['analysis']]
