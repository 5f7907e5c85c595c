version: 1
name: dcqcn-incast
description: Five reliable senders with DCQCN into one port; they share it, and are hardly paused
duration: 100ms
flows:
  - name: writes
    from: [a, b, c, d, e]
    to: f
    transport: rc
    cc: dcqcn
