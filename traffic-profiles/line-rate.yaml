version: 1
name: line-rate
description: One sender fills one link with 8 MiB WRITEs; the wire's ceiling, and idle latency
duration: 20ms
flows:
  # The traffic of `ib_write_bw -q 16 -s 8388608`.
  - name: writes
    from: a
    to: b
    op: write
    qps: 16
    message: 8MiB
    mtu: 4096
    rate: 100%
    dscp: 26
