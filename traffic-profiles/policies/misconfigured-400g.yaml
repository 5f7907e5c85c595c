# A switch to fail with: rocebench verify ai-fabric-400g --switch misconfigured-400g
version: 1
name: misconfigured-400g
description: ai-fabric-400g with three mistakes, for use as --switch
speed: 400G
mtu: 9216
classes:
  - name: roce
    dscp: [26]
    priority: 3
    lossless: true
    weight: 99 # and not 50
    ecn: {kmin: 150KiB, kmax: 1500KiB, pmax: 7%} # and not 3000KiB
    pfc: {xoff: 584832, xon: 580800, buffer: 1114176}
  - {name: cnp, dscp: [48], priority: 7, strict: true}
  - {name: default, dscp: other, priority: 0, weight: 1}
watchdog: {detect: 100ms, restore: 100ms, action: drop}
model:
  ports: [{name: f, buffer: 600000}] # one port has next to no headroom
