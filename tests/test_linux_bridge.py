"""A Linux bridge in a network namespace is the switch, and nftables counts what it does."""

import json
import os
import subprocess

import pytest

from harness import POLICY, check, profile, refusal, require, run, write_testbed


@pytest.fixture
def inside():
    """The command prefix for a new namespace, in which `ta` and `tb` are cabled to a bridge."""
    require(os.geteuid() == 0, "needs root, to make a network namespace")
    name = f"rocebench-test-{os.getpid()}"
    made = subprocess.run(["ip", "netns", "add", name], capture_output=True, text=True)
    require(made.returncode == 0, f"cannot make a network namespace: {made.stderr}")
    prefix = ["ip", "netns", "exec", name]
    script = """
        echo 1 > /proc/sys/net/ipv6/conf/default/disable_ipv6
        ip link add switch up type bridge mcast_snooping 0
        for port in a b; do
            ip link add t$port mtu 9000 up type veth peer name s$port mtu 9000
            ip link set s$port master switch up
        done"""
    try:
        subprocess.run([*prefix, "sh", "-ec", script], check=True)
        yield prefix
    finally:
        subprocess.run(["ip", "netns", "delete", name], check=True)


def add_rules(inside, *rules):
    table = "table bridge test {\nchain forward {\ntype filter hook forward priority 0\n%s\n}\n}"
    subprocess.run([*inside, "nft", "-f", "-"], input=table % "\n".join(rules), text=True,
                   check=True)


def rule_counts(inside):
    listing = json.loads(subprocess.check_output([*inside, "nft", "-j", "list", "ruleset"]))
    return [expression["counter"]["packets"] for item in listing["nftables"] if "rule" in item
            for expression in item["rule"]["expr"] if "counter" in expression]


def test_loss_marks_and_rewrites_equal_the_kernel_s_counts(inside):
    add_rules(inside, "udp dport 4791 numgen inc mod 100 7 counter drop",
              "udp dport 4791 numgen inc mod 10 3 ip ecn set ce counter",
              "udp dport 4791 numgen inc mod 50 9 ip dscp set 10 counter")
    path = profile("qps: 8, message: 9000, rate: 20kpps, frames: 5000", duration="2s")
    result = run(path, "--testbed", write_testbed("device: ta", "device: tb"), *POLICY,
                 prefix=inside, status=1)
    flow = result["flows"][0]
    assert [flow["lost"], flow["ce"], flow["remarked"]] == rule_counts(inside) == [50, 495, 99]
    assert result["totals"]["icrc_ok"] == flow["received"] == 4950
    assert check(result, "lossless")["verdict"] == check(result, "dscp-kept")["verdict"] == "fail"


def test_ipv6_and_tagged_frames_cross_and_a_bridge_is_never_called_lossless(inside):
    path = profile("ip: v6, rate: 10kpps, frames: 1000",
                   "from: b, to: a, vlan: 100, pcp: 3, rate: 10kpps, frames: 1000", duration="1s")
    result = run(path, "--testbed", write_testbed("device: ta", "device: tb"), *POLICY,
                 prefix=inside, status=3)
    assert [flow["received"] for flow in result["flows"]] == [1000, 1000]
    assert result["totals"]["icrc_ok"] == 2000
    assert check(result, "lossless")["reason"].startswith("untested")


def test_drops_in_our_own_receive_ring_do_not_fail_the_switch(inside):
    """On one lcore, a ring of 16 frames cannot hold a burst of 64."""
    testbed = write_testbed("device: ta", 'device: "tb,framecnt=16"')
    path = profile("rate: max, frames: 2000, expect: {lost: 0}", duration="1s")
    result = run(path, "--testbed", testbed, *POLICY, "--lcores", min(os.sched_getaffinity(0)),
                 prefix=inside, status=3)
    assert result["flows"][0]["lost"] == result["ports"][1]["dropped"] > 0
    assert check(result, "lossless")["verdict"] == "inconclusive"
    assert check(result, "expect")["verdict"] == "inconclusive"


def test_frames_that_wait_in_a_slow_switch_all_arrive(inside):
    slow_down = "tc qdisc add dev sb root tbf rate 40mbit burst 10k limit 50m"
    subprocess.run([*inside, *slow_down.split()], check=True)
    result = run(profile("message: 1024, rate: 1G, frames: 3000", duration="300ms"), "--testbed",
                 write_testbed("device: ta", "device: tb"), prefix=inside)
    assert (result["flows"][0]["received"], result["flows"][0]["lost"]) == (3000, 0)
    assert b"PROMISC" not in subprocess.check_output([*inside, "ip", "link", "show", "ta"])


@pytest.mark.parametrize("change, remedy", [("mtu 1500", "ip link set tb mtu 9000"),
                                            ("down", "ip link set tb up")])
def test_a_fault_of_our_own_interface_is_refused_with_its_remedy(inside, change, remedy):
    subprocess.run([*inside, "ip", "link", "set", "tb", *change.split()], check=True)
    assert remedy in refusal(profile(""), "--testbed", write_testbed("device: ta", "device: tb"),
                             prefix=inside)
