version: 1
name: all-reduce
description: A ring all-reduce of 64 MiB over eight ports, with its time and bus bandwidth
flows:
  - name: gradients
    op: all-reduce
    from: [a, b, c, d, e, f, g, h]
    message: 64MiB
    iterations: 3
    cc: dcqcn
