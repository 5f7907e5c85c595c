"""A Linux router on /31 and /127 links is the switch, and nftables counts what it does."""

import json
import signal
import subprocess
import time

import pytest

from harness import (POLICY, PROGRAM, check, findings, invoke, profile, refusal, run, tshark,
                     write_testbed)
from namespace import routed_port

A, B = routed_port(0, "ta"), routed_port(1, "tb")
FEW = "rate: 10kpps, frames: 200"


def messages(result, wanted):
    return [finding["message"] for finding in result["findings"] if finding["id"] == wanted]


class Running:
    """A run that has begun its load, and lasts until the block ends."""

    def __init__(self, namespace, *arguments):
        self.command = [*namespace, PROGRAM, "run", "--json", *arguments]

    def __enter__(self):
        self.process = subprocess.Popen(self.command, stdout=subprocess.PIPE,
                                        stderr=subprocess.PIPE, text=True)
        assert "generating on CPU" in self.process.stderr.readline()
        time.sleep(0.3)
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGINT)
        self.result = json.loads(self.process.communicate(timeout=90)[0])


# Some kernels refuse the one-byte write that `ip6 ecn set` makes.
@pytest.mark.parametrize("version, header, mark", [("v4", "ip", "ip ecn set ce"),
                                                   ("v6", "ip6", "@nh,0,16 set @nh,0,16 | 0x30")])
def test_loss_marks_and_rewrites_equal_the_kernel_s_counts(router, version, header, mark):
    router.add_rules("inet", "udp dport 4791 counter",
                     "udp dport 4791 numgen inc mod 100 7 counter drop",
                     f"udp dport 4791 numgen inc mod 10 3 {mark} counter",
                     f"udp dport 4791 numgen inc mod 50 9 {header} dscp set 10 counter")
    path = profile(f"ip: {version}, qps: 8, message: 9000, rate: 10kpps, frames: 5000",
                   duration="3s")
    result = run(path, "--testbed", write_testbed(A, B), *POLICY, "--capture", "routed.pcapng",
                 "--snaplen", 128, prefix=router, status=1)
    flow = result["flows"][0]
    counts = [flow[key] for key in ("sent", "lost", "ce", "remarked")]
    assert counts == router.rule_counts() == [5000, 50, 495, 99]
    assert result["totals"]["icrc_ok"] == result["totals"]["roce"] == flow["received"] == 4950
    assert check(result, "lossless")["verdict"] == check(result, "dscp-kept")["verdict"] == "fail"
    hops = "ip.ttl" if version == "v4" else "ipv6.hlim"
    assert tshark("routed.pcapng", hops, where="infiniband") == [("63",)] * 4950


def test_a_link_local_gateway_and_a_stated_mac_both_serve(router):
    mac = router.shell("cat /sys/class/net/sb/address").strip()
    testbed = write_testbed("device: ta, address: '2001:db8:0::b/127', gateway: 'fe80::1'",
                            f"device: tb, address: '2001:db8:1::b/127', gateway_mac: '{mac}'")
    result = run(profile(f"ip: v6, {FEW}", f"from: b, to: a, ip: v6, {FEW}", duration="1s"),
                 "--testbed", testbed, prefix=router)
    assert [flow["received"] for flow in result["flows"]] == [200, 200]


def test_ports_answer_arp_discovery_and_ping_during_the_load(router):
    path = profile("rate: 1kpps", duration="60s")
    with Running(router, path, "--testbed", write_testbed(A, B)) as running:
        router.shell("ip neighbour flush dev sa")
        for address in ("198.18.0.1", "2001:db8:0::b", "2001:db8:1::b"):
            assert " 2 received" in router.shell(f"ping -c 2 -i 0.05 -W 5 -s 1400 {address}")
    assert running.result["flows"][0]["lost"] == 0
    assert running.result["totals"]["roce"] == running.result["flows"][0]["sent"] > 0


def test_a_link_that_drops_is_reported_with_its_time_and_does_not_fail_the_switch(router):
    path = profile("rate: 1kpps", duration="60s")
    began = time.monotonic()
    with Running(router, path, "--testbed", write_testbed(A, B), *POLICY) as running:
        time.sleep(0.5)
        router.shell("ip link set sb down")
        time.sleep(0.5)
    result = running.result
    down_ns = result["ports"][1]["link_down_ns"]
    arrivals = result["flows"][0]["series"]
    last_ns = max(i for i, n in enumerate(arrivals["received"]) if n) * arrivals["bin_ns"]
    assert last_ns - 0.2e9 < down_ns <= result["duration_ns"] < (time.monotonic() - began) * 1e9
    assert result["ports"][0]["link_down_ns"] is None and result["flows"][0]["lost"] > 0
    assert "port b went down" in messages(result, "link-down")[0]
    assert check(result, "lossless")["verdict"] == "inconclusive"


@pytest.mark.parametrize("version, protocol", [("v4", "ARP"), ("v6", "neighbour discovery")])
def test_a_silent_gateway_is_an_error(router, version, protocol):
    router.shell("ip address flush dev sb")
    message = refusal(profile(f"ip: {version}"), "--testbed", write_testbed(A, B), prefix=router)
    assert f"of the port b did not answer {protocol}" in message


@pytest.mark.parametrize("fault, ports, reason", [
    ("ip route del 198.18.1.0/31 dev sb", (A, B), "is dead: the gateway has no route"),
    ("ip link set sb mtu 1500", (A, B), "but not those of 4156 bytes: raise the MTU"),
    ("true", ("device: ta, address: 198.18.0.1/31", B), "the sender has no `gateway`"),
])
def test_a_dead_path_is_named_with_its_reason_before_the_load(router, fault, ports, reason):
    router.shell(fault)
    testbed = write_testbed(*ports, routed_port(2, "tc"))
    path = profile(FEW, f"from: c, to: a, {FEW}", duration="1s")
    finished = invoke("run", path, "--testbed", testbed, prefix=router)
    assert finished.returncode == 0, finished.stderr
    assert "path from a to b" in finished.stderr and reason in finished.stderr
    assert "path from c to a" not in finished.stderr


def test_a_filter_on_roce_is_told_from_a_dead_path(router):
    router.add_rules("inet", "udp dport 4791 drop")
    result = run(profile(FEW, duration="1s"), "--testbed", write_testbed(A, B), prefix=router)
    assert "path-dead" not in findings(result)
    assert "though probes did" in messages(result, "path-silent")[0]


@pytest.mark.parametrize("route", ["ip route add default dev tb",
                                   "echo 0 > /proc/sys/net/ipv6/conf/tb/disable_ipv6;"
                                   "ip -6 route add default dev tb",
                                   "ip route add default nexthop dev tc nexthop dev tb",
                                   "ip route add default dev tb table 100"])
def test_the_interface_of_the_default_route_is_used_only_on_demand(router, route):
    router.shell(route)
    arguments = (profile(FEW, duration="1s"), "--testbed", write_testbed(A, B))
    assert "--allow-default-route" in refusal(*arguments, prefix=router)
    assert run(*arguments, "--allow-default-route", prefix=router)["flows"][0]["received"] == 200


def test_without_permission_the_remedy_is_named(router):
    prefix = [*router, "setpriv", "--bounding-set=-net_raw"]
    assert "CAP_NET_RAW" in refusal(profile(""), "--testbed", write_testbed(A, B), prefix=prefix)


def test_a_host_that_forwards_does_not_route_the_load_on(router):
    router.shell("echo 1 > /proc/sys/net/ipv4/conf/tb/forwarding;"
                 "for name in all tb; do echo 0 > /proc/sys/net/ipv4/conf/$name/rp_filter; done")
    router.add_rules("inet", "udp dport 4791 counter")
    result = run(profile(FEW, duration="1s"), "--testbed", write_testbed(A, B), prefix=router)
    assert [result["flows"][0]["received"], *router.rule_counts()] == [200, 200]


def test_a_port_with_only_an_ipv6_address_sends_ipv6(router):
    ports = (f"device: t{name}, address: '2001:db8:{link}::b/127', gateway: '2001:db8:{link}::a'"
             for link, name in enumerate("ab"))
    result = run(profile(FEW, duration="1s"), "--testbed", write_testbed(*ports), prefix=router)
    assert result["flows"][0]["received"] == 200


def test_a_dead_path_beside_a_live_one_withholds_the_pass(router):
    router.shell("ip route del 198.18.2.0/31 dev sc")
    path = profile(f"{FEW}, dscp: 0", f"to: c, {FEW}, dscp: 0", duration="1s")
    result = run(path, "--testbed", write_testbed(A, B, routed_port(2, "tc")), *POLICY,
                 prefix=router, status=3)
    assert "nothing got from a to c" in check(result, "dscp-kept")["reason"]
