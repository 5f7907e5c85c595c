version: 1
name: mixed-classes
description: RoCE, CNPs and lossy UDP overload one port; weights share it, and only the lossy class drops
duration: 20ms
flows:
  - name: roce
    from: a
    to: d
    qps: 64
    message: [{size: 4KiB, weight: 6}, {size: 64KiB, weight: 3}, {size: 1MiB, weight: 1}]
    rate: 80%
    dscp: 26
  - name: background
    from: b
    to: d
    op: udp
    qps: 16
    frame: 4096
    rate: 80%
    dscp: 0
    ecn: not-ect
  - name: cnps
    from: c
    to: d
    op: cnp
    qps: 64
    rate: 1Mpps
    dscp: 48
