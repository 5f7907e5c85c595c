sources = files(
    'dcqcn.c', 'framer.c', 'generator.c', 'lane.c', 'outbox.c', 'pacer.c', 'pause_source.c',
    'player.c', 'qp_answers.c', 'qp_feed.c', 'qp_framer.c', 'qp_group.c', 'qp_lane.c',
    'qp_limiter.c', 'qp_run.c', 'qp_send.c', 'qp_setup.c', 'reach.c', 'reactor.c', 'replier.c',
    'send_queue.c', 'size_picker.c', 'station.c', 'tape_pauses.c', 'template.c',
)
uses = [libs['base'], libs['wire'], libs['spec'], libs['result'], libs['port'], libs['trial']]
