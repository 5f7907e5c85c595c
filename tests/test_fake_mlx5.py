"""Opening mlx5 ports, against the fake in tests/fake_mlx5. No card and no root is needed."""

import json
import signal

import pytest

from fake_host import (ADDRESSES, CONNECTX_4_LX, CONNECTX_5, CONNECTX_6_DX, INTERFACES, PACED,
                       FakeHost)
from harness import POLICY, check, findings, profile, total
from host_tree import NO_CAPABILITIES

LIGHT = "rate: 20000pps, frames: 200"
BURSTS = "frame: 126, burst: 4, every: 1ms, frames: 200"
FACTORY_QOS = dict(trust_dscp=0, pfc=0, global_pause=3)


def light(*flows, **options):
    return profile(*(flows or [LIGHT]), duration="150ms", **options)


def devargs(result):
    return [port["devargs"].partition(",")[2] for port in result["ports"]]


def test_ports_open_by_address_and_by_interface_and_share_the_work_among_queues():
    host = FakeHost(b=dict(numa_node=1))
    result = host.run(light("qps: 64, rate: 50000pps, frames: 640"),
                      devices=("31:00.0", INTERFACES[1]), keys=("generators: 2", "analyzers: 3"))
    assert [row["devargs"] for row in host.events("probe")] == list(ADDRESSES)
    assert total(result, "received") == total(result, "sent") > 0
    assert total(result, "reordered") == 0
    assert all(row["mtu"] > 4096 for row in host.events("running"))
    sender, receiver = host.events("stop", 0)[0], host.events("stop", 1)[0]
    assert (sender["busy_tx_queues"], sender["fast_free"]) == (3, 1)
    assert (receiver["busy_rx_queues"], receiver["promiscuous"]) == (3, 0)
    assert len(host.events("promiscuous")) == 2


@pytest.mark.parametrize("card, expected, schedules", [
    (dict(device_id=CONNECTX_4_LX), "txq_inline_min=58", False),
    (dict(device_id=CONNECTX_5), "txq_inline_mpw=128,txqs_min_inline=0", False),
    (dict(device_id=CONNECTX_6_DX), "txq_inline_mpw=128,txqs_min_inline=0", False),
    ({}, "txq_inline_mpw=128,txqs_min_inline=0", True),
], ids=["4-lx", "5", "6-dx", "7"])
def test_devargs_follow_the_generation(card, expected, schedules):
    result = FakeHost(**card).run(light(BURSTS))
    assert (devargs(result)[0], result["ports"][0]["scheduled_sending"]) == (expected, schedules)
    assert total(result, "received") == total(result, "sent") > 0


@pytest.mark.parametrize("card, remedy", [
    (dict(real_time=1, fails_to_pace=1), "take `tx_pp` out"),
    (dict(real_time=0), "REAL_TIME_CLOCK_ENABLE=1"),
], ids=["no-clock-queue", "free-running"])
def test_a_card_that_takes_tx_pp_and_cannot_use_it_says_what_to_do(card, remedy):
    assert remedy in FakeHost(device_id=CONNECTX_6_DX, **card).refusal(light(BURSTS), devices=PACED)


def test_the_user_changes_adds_and_drops_devargs():
    host = FakeHost(device_id=CONNECTX_6_DX)
    result = host.run(light(BURSTS), devices=(
        f"{ADDRESSES[0]},txq_inline_mpw=256,mprq_en=1,txqs_min_inline=", ADDRESSES[1]))
    assert devargs(result)[0] == "txq_inline_mpw=256,mprq_en=1"
    assert host.events("stop", 0)[0]["fast_free"] == 0


def test_a_refused_devarg_is_named():
    message = FakeHost().refusal(light(BURSTS), devices=(ADDRESSES[0], f"{ADDRESSES[1]},mprq=1"))
    assert 'unknown key "mprq"' in message


def test_an_interface_that_was_down_is_put_down_again():
    host = FakeHost()
    host.tree.write(f"/sys/class/net/{INTERFACES[1]}", flags="0x1002")
    host.run(light())
    assert [event["port"] for event in host.events("set_down")] == [1]


def test_a_roce_engine_that_waits_for_its_reload_is_still_on():
    host = FakeHost()
    (device,) = host.tree.path(f"/sys/bus/pci/devices/{ADDRESSES[0]}/infiniband").iterdir()
    host.tree.write(f"/sys/class/infiniband/{device.name}/ports/1/gids", **{"0": "fe80::"})
    assert "devlink dev reload" in host.refusal(light())


@pytest.mark.parametrize("settings, testbed, remedy", [
    (dict(b=dict(roce_engine=1)), {},
     f"devlink dev param set pci/{ADDRESSES[1]} name enable_roce value false cmode driverinit"),
    (dict(link_layer="InfiniBand"), {}, f"mlxconfig -d {ADDRESSES[0]} set LINK_TYPE_P1=2"),
    (dict(device_id=0x1023), {}, "DPDK 25.03"),
    (dict(driver="vfio-pci"), {}, f"dpdk-devbind.py --bind=mlx5_core {ADDRESSES[0]}"),
    (dict(peer=-1), {}, "Check the cable"),
    (dict(speed_mbps=100_000), dict(keys=("speed: 400G", "")),
     f"ethtool -s {INTERFACES[0]} speed 400000"),
    (dict(free_hugepages=4), {}, "node0/hugepages/hugepages-2048kB/nr_hugepages"),
    (dict(capabilities=NO_CAPABILITIES), {}, "sudo"),
    ({}, dict(devices=(ADDRESSES[0], "0000:99:00.0")), "lspci -D"),
    ({}, dict(devices=(ADDRESSES[0], "ens9")), "ip link"),
    ({}, dict(devices=(ADDRESSES[0], INTERFACES[0])), "same device as the port a"),
], ids=["roce-engine", "infiniband", "connectx-8", "vfio", "no-link", "speed", "hugepages",
        "permission", "unknown-address", "unknown-interface", "twice"])
def test_a_port_that_cannot_be_used_is_refused_with_the_remedy(settings, testbed, remedy):
    message = FakeHost(**settings).refusal(light(), **testbed)
    assert remedy in message and "DPDK says" not in message


def test_a_roce_engine_that_cannot_be_asked_does_not_fail_the_switch():
    result = FakeHost(roce_engine=1, has_devlink=0).run(light(), *POLICY, status=(3,))
    assert total(result, "received") == 0
    assert check(result, "lossless")["verdict"] == "inconclusive"


@pytest.mark.parametrize("qos, fix", [
    (FACTORY_QOS, "--trust dscp --pfc 0,0,0,1,0,0,0,0"),
    (dict(pfc=1 << 4), "--pfc 0,0,0,1,0,0,0,0"),
], ids=["factory", "other-priority"])
def test_qos_that_contradicts_the_policy_is_refused_with_the_exact_fix(qos, fix):
    host = FakeHost(b=qos)
    assert f"`mlnx_qos -i {INTERFACES[1]} {fix}`" in host.refusal(light(), *POLICY)
    assert host.events("dcb_change") == host.events("probe") == []


@pytest.mark.parametrize("qos", [FACTORY_QOS, dict(pfc=1 << 4)], ids=["factory", "other-priority"])
def test_configure_nic_sets_the_qos_waits_for_the_link_and_restores(qos):
    host = FakeHost(**qos, training_ns=500_000_000)
    result = host.run(light(), *POLICY, "--configure-nic", status=(3,))
    for running in host.events("running"):
        assert (running["pfc"], running["dscp_map"][26], running["dscp_map"][48]) == (8, "3", "7")
    assert host.events("load")[0]["began_ns"] > host.events("retrain")[1]["until_ns"]
    assert total(result, "received") == total(result, "sent") > 0
    assert "link-down" not in findings(result)


@pytest.mark.parametrize("trouble, advice", [
    (dict(fails_to_start=1), "could not start"),
    (dict(follows_dcbx=1), f"mlnx_qos -i {INTERFACES[1]} --dcbx os"),
    (dict(has_dcb=0), "could not be configured"),
], ids=["start", "dcbx", "no-dcb"])
def test_configure_nic_restores_after_a_failure(trouble, advice):
    host = FakeHost(**FACTORY_QOS, b=trouble)
    assert advice in host.refusal(light(), *POLICY, "--configure-nic")
    assert host.events("retrain", 0)


def test_a_signal_while_the_link_trains_restores_and_does_not_blame_the_cable():
    host = FakeHost(**FACTORY_QOS, training_ns=60 * 10**9)
    with host.started(light(), *POLICY, "--configure-nic") as process:
        assert "waiting for the link of the port a" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        _, errors = host.finish(process, (2,))
    assert "interrupted" in errors and "cable" not in errors


@pytest.mark.parametrize("number, card", [
    (signal.SIGINT, {}), (signal.SIGTERM, dict(device_id=CONNECTX_5)),
], ids=["scheduled-SIGINT", "unscheduled-SIGTERM"])
def test_a_signal_restores_the_qos_and_releases_the_peer(number, card):
    host = FakeHost(**FACTORY_QOS, **card, speed_mbps=10_000)
    path = profile("rate: 1000pps, dscp: 0", duration="60s",
                   extra="pauses: {from: b, priorities: [3]}")
    with host.started(path, *POLICY, "--configure-nic") as process:
        host.wait_for("load", process)
        process.send_signal(number)
        output, _ = host.finish(process, (0, 3))
    assert json.loads(output)["interrupted"]
    quanta = [pause["quanta"] for pause in host.events("pause")]
    assert (set(quanta[:-1]), quanta[-1]) == ({65535}, 0)
    assert host.events("stop", 1)[0]["unsent"] == 0


def test_verify_deafens_a_sender_without_restarting_its_link_and_restores_the_qos():
    """There is no switch here, so only what happens to the NICs counts."""
    host = FakeHost(a=dict(speed_mbps=10_000), b=dict(speed_mbps=1000), **FACTORY_QOS)
    with host.started("ai-fabric-400g", "--configure-nic", "--only", "scheduling",
                      name="verify") as process:
        host.finish(process, (1, 3))
    assert len(host.events("retrain", 0)) == len(host.events("retrain", 1)) == 2
    assert len(host.events("dcb_change", 0)) > len(host.events("dcb_change", 1))
