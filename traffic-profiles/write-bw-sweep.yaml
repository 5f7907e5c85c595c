# The same number of frames at each size, which is four messages on each QP at the largest.
version: 1
name: write-bw-sweep
description: The table of `ib_write_bw -a -q 16`, from 2 B to 8 MiB, beside the wire's ceiling
flows:
  - name: writes
    from: a
    to: b
    op: write
    transport: rc
    qps: 16
    frames: 131072
sweep:
  message: 2B..8MiB
