# Low thresholds and a steep slope keep the queue short and cost goodput. High ones fill the link,
# and leave the work to PFC.
version: 1
name: ecn-tuning
description: A DCQCN incast under 18 ECN curves; what Kmin, Kmax and Pmax trade against each other
duration: 30ms
flows:
  - name: writes
    from: [a, b, c, d]
    to: e
    qps: 2
    transport: rc
    cc: dcqcn
sweep:
  switch.ecn.kmin: [16KiB, 150KiB, 1000KiB]
  switch.ecn.kmax: [1200KiB, 3000KiB]
  switch.ecn.pmax: [1%, 7%, 100%]
