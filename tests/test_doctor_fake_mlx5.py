"""`doctor` on what only a driver can answer: DCB, devlink, ethtool and a loopback."""

import json
import subprocess

import pytest

from fake_host import ADDRESSES, CLOCKS, HEALTHY, INTERFACES, fake_environment
from harness import POLICY, PROGRAM, changed_policy, findings, write_testbed
from host_tree import HostTree
from test_doctor import assert_only_fault, faults, said


def doctor(*arguments, status=0, cards=1, **settings):
    """The host has the kernel's own driver, so only devlink knows of the RoCE engine."""
    host, ports = HostTree(), []
    for index in range(cards):
        host.add_card(ADDRESSES[index], INTERFACES[index])
        host.path(f"/sys/bus/pci/devices/{ADDRESSES[index]}/roce_enable").unlink()
        host.set_roce(f"mlx5_{index}", INTERFACES[index])
        ports.append({**HEALTHY, **CLOCKS[index], "address": ADDRESSES[index], "mtu": 9000,
                      "interface": INTERFACES[index], "ifindex": 40 + index,
                      "peer": 1 - index if cards > 1 else -1, **settings})
    finished = subprocess.run([PROGRAM, "doctor", "--json", *arguments], text=True, timeout=120,
                              env=fake_environment(host.root, ports), capture_output=True)
    assert finished.returncode == status, finished.stderr + finished.stdout
    return json.loads(finished.stdout)


@pytest.mark.parametrize("arguments", [(), POLICY])
def test_a_healthy_tester_has_nothing_wrong_and_nothing_unknown(arguments):
    result = doctor("--testbed", write_testbed(f"device: {INTERFACES[0]}"), *arguments)
    assert result["findings"] == []
    assert [result["cards"][0][key] for key in ("roce_engine", "trust", "pfc", "global_pause")] == [
        False, "dscp", [3], False]


def test_a_healthy_production_host_passes_its_policy():
    result = doctor(*POLICY, roce_engine=1)
    assert (result["verdict"], faults(result)) == ("pass", [])


@pytest.mark.parametrize("settings, arguments, status, name, cause, fix", [
    ({"trust_dscp": 0}, (), 0, "trust-pcp", "trusts PCP", f"-i {INTERFACES[0]} --trust dscp"),
    ({"pfc": 0}, (), 0, "pfc-off", "PFC off", "--pfc 0,0,0,1,0,0,0,0"),
    ({"global_pause": 1}, (), 0, "global-pause", "802.3x", "rx off tx off"),
    ({"roce_engine": 1}, (), 1, "roce-engine", "4791", "enable_roce value false"),
    ({"trust_dscp": 0, "pfc": 1 << 4}, POLICY, 1, "qos-mismatch",
     "trusts PCP and not DSCP, PFC is off for priority 3", "--trust dscp --pfc 0,0,0,1,0,0,0,0"),
])
def test_a_fault_of_the_nic_s_settings(settings, arguments, status, name, cause, fix):
    assert_only_fault(doctor(*arguments, status=status, **settings), name, cause, fix)


def test_a_lossless_dscp_on_another_priority():
    result = doctor("--policy", changed_policy(("dscp: [26]", "dscp: [40]")), status=1)
    assert_only_fault(result, "qos-mismatch", "DSCP 40 has priority 5", "--dscp2prio set,40,3")


def test_a_driver_that_does_not_answer_is_not_called_healthy():
    unknown = said(doctor(has_dcb=0, has_devlink=0), "unknown")
    assert "trust and PFC" in unknown and "RoCE engine" in unknown


def test_a_loopback_takes_latency_from_the_nic_and_pauses_from_its_counters():
    testbed = write_testbed(*(f'device: "{address}"' for address in ADDRESSES))
    result = doctor("--loopback", "--testbed", testbed, cards=2, pfc=1 << 5, net_admin=1)
    latency, pause = result["loopback"]["latency_ns"], result["loopback"]["pause"]
    assert result["loopback"]["time_source"] == "nic"
    assert latency["min"] >= HEALTHY["latency_ns"] - latency["error"]
    assert (pause["priority"], pause["leaves_port"]) == (5, True)
    assert "loopback-slow" in findings(result)
