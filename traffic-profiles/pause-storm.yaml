version: 1
name: pause-storm
description: A receiver holds priority 3 for 5 ms; the pause spreads to the sender and spares other classes
duration: 20ms
flows:
  - name: writes
    from: a
    to: b
    qps: 16
    rate: 50%
    dscp: 26
  - name: background
    from: a
    to: b
    op: udp
    frame: 1518
    rate: 10%
    dscp: 0
    ecn: not-ect
pauses:
  - {from: b, priorities: [3], quanta: 65535, start: 5ms, duration: 5ms}
