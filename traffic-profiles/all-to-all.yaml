version: 1
name: all-to-all
description: An all-to-all of 64 MiB among four ports, with its time and bus bandwidth
flows:
  - name: experts
    op: all-to-all
    from: [a, b, c, d]
    message: 64MiB
    iterations: 3
    cc: dcqcn
