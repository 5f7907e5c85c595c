version: 1
name: incast
description: Three senders at line rate into one port; a lossless class marks, pauses and loses nothing
duration: 20ms
flows:
  - name: writes
    from: [a, b, c]
    to: d
    op: write
    qps: 16
    message: 1MiB
    rate: 100%
    dscp: 26
