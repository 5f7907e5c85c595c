# The figures are those of Cisco's design guide for the Lenovo Hybrid AI 285 platform, which uses
# a Nexus 9364D-GX2A with 64 ports of 400G.
version: 1
name: ai-fabric-400g
description: A 400G AI fabric with RoCEv2 lossless on priority 3, and CNPs in a strict queue
speed: 400G
mtu: 9216
trust: dscp
classes:
  - name: roce
    dscp: [26]
    priority: 3
    lossless: true
    weight: 50
    ecn: {kmin: 150KiB, kmax: 3000KiB, pmax: 7%}
    pfc: {xoff: 584832, xon: 580800, buffer: 1114176}
  - {name: cnp, dscp: [48], priority: 7, strict: true}
  - {name: default, dscp: other, priority: 0, weight: 50}
watchdog: {detect: 100ms, restore: 100ms, action: drop}
