version: 1
name: cnp-flood
description: CNPs at 10 Mpps into a congested port; a strict class keeps them quick and complete
duration: 20ms
flows:
  - name: writes
    from: [a, b]
    to: d
    qps: 16
    rate: 100%
    dscp: 26
  - name: cnps
    from: c
    to: d
    op: cnp
    qps: 1024
    rate: 10Mpps
    dscp: 48
  # A CNP has no room for a timestamp, so small SENDs measure the latency of its class.
  - name: cnp-class-probe
    from: c
    to: d
    op: send
    message: 32
    rate: 100kpps
    dscp: 48
