# DPDK's null driver discards what it is given. Use it to see how fast this host generates.
version: 1
name: null-ports
isolated: true
ports:
  - {name: a, device: "net_null0,no-rx=1", speed: 400G}
  - {name: b, device: "net_null1,no-rx=1", speed: 400G}
  - {name: c, device: "net_null2,no-rx=1", speed: 400G}
  - {name: d, device: "net_null3,no-rx=1", speed: 400G}
