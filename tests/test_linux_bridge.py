"""A Linux bridge in a network namespace is the switch, and nftables counts what it does."""

import os
import subprocess

import pytest

from harness import POLICY, check, findings, invoke, profile, refusal, run, tshark, write_testbed

# What a switch says on a port, 20 times a second. Scapy frames the TLVs.
LLDP_SPEAKER = """
from scapy.contrib.lldp import *
from scapy.sendrecv import sendp
def dcbx(subtype, data):
    return LLDPDUGenericOrganisationSpecific(org_code=0x0080c2, subtype=subtype, data=data)
sendp(Ether(src="02:00:00:00:00:99", dst="01:80:c2:00:00:0e")
      / LLDPDUChassisID(subtype=4, id="02:00:00:00:00:99")
      / LLDPDUPortID(subtype=5, id="Ethernet1/7") / LLDPDUTimeToLive(ttl=120)
      / LLDPDUSystemName(system_name="leaf1\\x1b[2J")
      / dcbx(0x0b, bytes([0x08, 1 << 4]))
      / dcbx(0x09, bytes([0, 0x00, 0x01, 0x00, 0x02, 40, 60]) + bytes(14))
      / dcbx(0x0c, bytes([0, 3 << 5 | 5, 0, 26])) / LLDPDUEndOfLLDPDU(),
      iface="sa", count=1200, inter=0.05, verbose=False)
"""


@pytest.mark.parametrize("tag", ["", ", vlan: 100"])
def test_loss_marks_and_rewrites_equal_the_kernel_s_counts(bridge, tag):
    bridge.add_rules("bridge", "udp dport 4791 numgen inc mod 100 7 counter drop",
                     "udp dport 4791 numgen inc mod 10 3 ip ecn set ce counter",
                     "udp dport 4791 numgen inc mod 50 9 ip dscp set 10 counter")
    path = profile("qps: 8, message: 9000, rate: 20kpps, frames: 5000", duration="2s")
    result = run(path, "--testbed", write_testbed("device: ta" + tag, "device: tb" + tag), *POLICY,
                 "--capture", "bridged.pcap", "--snaplen", 128, prefix=bridge, status=1)
    assert set(tshark("bridged.pcap", "vlan.id", where="infiniband")) == {(tag[-3:],)}
    flow = result["flows"][0]
    assert [flow["lost"], flow["ce"], flow["remarked"]] == bridge.rule_counts() == [50, 495, 99]
    assert result["totals"]["icrc_ok"] == flow["received"] == 4950
    assert check(result, "lossless")["verdict"] == check(result, "dscp-kept")["verdict"] == "fail"


def test_ipv6_and_tagged_frames_cross_and_a_bridge_is_never_called_lossless(bridge):
    path = profile("ip: v6, rate: 10kpps, frames: 1000",
                   "from: b, to: a, vlan: 100, pcp: 3, rate: 10kpps, frames: 1000", duration="1s")
    result = run(path, "--testbed", write_testbed("device: ta", "device: tb"), *POLICY,
                 prefix=bridge, status=3)
    assert [flow["received"] for flow in result["flows"]] == [1000, 1000]
    assert result["totals"]["icrc_ok"] == 2000
    assert check(result, "lossless")["reason"].startswith("untested")


def test_drops_in_our_own_receive_ring_do_not_fail_the_switch(bridge):
    """On one lcore, a ring of 16 frames cannot hold a burst of 64."""
    testbed = write_testbed("device: ta", 'device: "tb,framecnt=16"')
    path = profile("rate: max, frames: 2000, expect: {lost: 0}", duration="1s")
    result = run(path, "--testbed", testbed, *POLICY, "--lcores", min(os.sched_getaffinity(0)),
                 prefix=bridge, status=3)
    assert result["flows"][0]["lost"] == result["ports"][1]["dropped"] > 0
    assert check(result, "lossless")["verdict"] == "inconclusive"
    assert check(result, "expect")["verdict"] == "inconclusive"


def test_frames_that_wait_in_a_slow_switch_all_arrive(bridge):
    slow_down = "tc qdisc add dev sb root tbf rate 40mbit burst 10k limit 50m"
    subprocess.run([*bridge, *slow_down.split()], check=True)
    result = run(profile("message: 1024, rate: 1G, frames: 3000", duration="300ms"), "--testbed",
                 write_testbed("device: ta", "device: tb"), prefix=bridge)
    assert (result["flows"][0]["received"], result["flows"][0]["lost"]) == (3000, 0)
    assert b"PROMISC" not in subprocess.check_output([*bridge, "ip", "link", "show", "ta"])


@pytest.mark.parametrize("change, remedy", [("mtu 1500", "ip link set tb mtu 9000"),
                                            ("down", "ip link set tb up")])
def test_a_fault_of_our_own_interface_is_refused_with_its_remedy(bridge, change, remedy):
    subprocess.run([*bridge, "ip", "link", "set", "tb", *change.split()], check=True)
    assert remedy in refusal(profile(""), "--testbed", write_testbed("device: ta", "device: tb"),
                             prefix=bridge)


def test_the_bridge_learns_every_port_first_so_that_nothing_is_flooded(bridge):
    bridge.add_rules("bridge", "oifname sc udp dport 4791 counter",
                     "oifname sb udp dport 4791 counter")
    run(profile("rate: 10kpps, frames: 200", duration="1s"), "--testbed",
        write_testbed("device: ta", "device: tb"), prefix=bridge)
    assert bridge.rule_counts() == [0, 200]


def test_lldp_shows_where_a_cable_ends_and_what_the_switch_says_of_pfc(bridge):
    arguments = (profile("rate: 10kpps, frames: 200", "to: a, from: b, frames: 1", duration="1s"),
                 "--testbed", write_testbed("device: ta", "device: tb"), *POLICY)
    speaker = subprocess.Popen([*bridge, "/usr/bin/python3", "-c", LLDP_SPEAKER])
    try:
        bridge.shell("timeout 60 tshark -q -i ta -c 1 -f 'ether proto 0x88cc'")
        result = run(*arguments, prefix=bridge, status=3)
        shown = invoke("run", *arguments, "--lldp-wait", "500ms", prefix=bridge)
    finally:
        speaker.terminate()
        speaker.wait()
    heard, unheard = (port["neighbour"] for port in result["ports"])
    assert (heard["system"], heard["port"], heard["pfc"]) == ("leaf1?[2J", "Ethernet1/7", [4])
    assert heard["ets"][3] == {"class": 1, "percent": 60, "strict": True}
    assert heard["priority_of_dscp"] == {"26": 3}
    assert unheard is None and "dcbx-mismatch" in findings(result)
    assert result["totals"]["frames"] == result["totals"]["roce"]
    assert "port a: cabled to Ethernet1/7 of leaf1" in shown.stderr
    assert "port b: heard no LLDP in 500 ms" in shown.stderr
