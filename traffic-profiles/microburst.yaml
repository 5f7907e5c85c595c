version: 1
name: microburst
description: Bursts that collide each millisecond; pauses and latency spikes at a low average load
duration: 20ms
flows:
  # 1 MiB from each sender at once: about 2% of a 400G link each, on average.
  - name: bursts
    from: [a, b, c]
    to: d
    qps: 4
    message: 256KiB
    burst: 256
    every: 1ms
    dscp: 26
  # Light traffic that shares the queue. Compare its median latency with its 99th percentile.
  - name: bystander
    from: a
    to: d
    op: send
    message: 512
    rate: 0.1%
    arrivals: poisson
    dscp: 26
