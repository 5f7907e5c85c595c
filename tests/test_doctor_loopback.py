"""`doctor --loopback` on virtual devices, and on veth pairs in a network namespace."""

import json
import os
import signal
import subprocess

import pytest

from harness import PROGRAM, findings, invoke, write_testbed
from host_tree import HostTree


@pytest.fixture
def cabled(bridge):
    """Besides the bridge's `ta` and `tb`, the namespace gets `ca` cabled straight to `cb`."""
    bridge.shell("ip link add ca mtu 9000 up type veth peer name cb mtu 9000; ip link set cb up")
    return bridge


def loopback(*ports, isolated=True, status=0, prefix=()):
    finished = invoke("doctor", "--json", "--loopback", "--testbed",
                      write_testbed(*ports, isolated=isolated), prefix=prefix)
    assert finished.returncode == status, finished.stderr + finished.stdout
    return json.loads(finished.stdout)


def kernel_frames(namespace, interface):
    return int(namespace.shell(f"cat /sys/class/net/{interface}/statistics/rx_packets"))


def test_a_cable_gives_rates_a_latency_floor_and_proof_of_pause(cabled):
    """The gateway of the testbed's usual wiring is not there, and must not be waited for."""
    result = loopback("device: ca, address: 198.18.0.1/31, gateway: 198.18.0.0", "device: cb",
                      prefix=cabled)
    measured = result["loopback"]
    assert [rate["frame_bytes"] for rate in measured["rates"]] == [64, 318, 1086, 4158]
    for rate in measured["rates"]:
        assert 0 < rate["mpps"] <= rate["received"] / 0.499e6
        assert rate["wire_gbps"] == pytest.approx(rate["mpps"] * (rate["frame_bytes"] + 20) / 125)
    assert sum(rate["received"] for rate in measured["rates"]) < kernel_frames(cabled, "cb")
    latency, pause = measured["latency_ns"], measured["pause"]
    assert 0 < latency["min"] <= latency["p50"] <= latency["p99"]
    assert measured["time_source"] == "tsc"
    assert pause["leaves_port"] is True and pause["seen"] == pause["sent"] > 0
    assert not findings(result) & {"loopback-slow", "pause-tx-blocked", "pause-tx-unknown"}


def test_pause_frames_that_a_bridge_eats_are_missed_and_a_small_mtu_is_kept_to(cabled):
    cabled.shell("ip link set tb mtu 1500")
    result = loopback("device: ta, speed: 400G, vlan: 100", "device: tb, vlan: 100", prefix=cabled)
    assert result["loopback"]["pause"]["leaves_port"] is False
    assert [rate["frame_bytes"] for rate in result["loopback"]["rates"]] == [66, 322, 1090]
    assert {"pause-tx-blocked", "mtu-small", "loopback-slow"} <= findings(result)


def test_frames_too_long_for_the_way_between_are_an_error(cabled):
    cabled.shell("ip link set sb mtu 1500")
    result = loopback("device: ta", "device: tb", prefix=cabled, status=1)
    assert "loopback-size-lost" in findings(result)


def test_a_cable_that_leads_elsewhere_is_not_flooded(cabled):
    result = loopback("device: ca", "device: tb", prefix=cabled, status=1)
    assert "loopback-silent" in findings(result)
    assert (result["loopback"]["rates"], result["loopback"]["latency_ns"]["min"]) == ([], None)
    assert 0 < kernel_frames(cabled, "cb") < 5000


def test_an_interrupted_loopback_is_inconclusive(cabled):
    command = [*cabled, PROGRAM, "doctor", "--json", "--loopback", "--testbed",
               write_testbed("device: ca", "device: cb")]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while process.poll() is None and kernel_frames(cabled, "cb") == 0:
            pass
        process.send_signal(signal.SIGINT)
        result = json.load(process.stdout)
    assert (process.returncode, result["verdict"]) == (3, "inconclusive")
    assert "interrupted" in findings(result) and "loopback-silent" not in findings(result)


def test_no_pause_is_sent_unless_the_testbed_is_isolated():
    socket = f"socket=rocebench-doctor-{os.getpid()}"
    result = loopback(f'device: "net_memif0,role=server,{socket}"',
                      f'device: "net_memif1,role=client,{socket}"', isolated=False,
                      prefix=HostTree().prefix)
    assert result["loopback"]["pause"] == {"priority": 3, "sent": None, "seen": None,
                                           "leaves_port": None}
    assert result["loopback"]["rates"][-1]["received"] > 0
    assert findings(result) == {"no-mlx5", "pause-tx-unknown"}


def test_one_port_or_the_default_route_s_is_refused(cabled):
    cabled.shell("ip route add default dev ca")
    for ports, complaint in ((["device: cb"], "needs two ports"),
                             (["device: ca", "device: cb"], "not cabled in a loop")):
        finished = invoke("doctor", "--loopback", "--testbed", write_testbed(*ports), prefix=cabled)
        assert finished.returncode == 2 and complaint in finished.stderr
    assert kernel_frames(cabled, "cb") == 0
