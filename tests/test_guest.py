"""PCI ports, hugepages and lcores on two NUMA nodes, in one QEMU guest. Needs root."""

import json
import re
import shlex
from collections import namedtuple

import pytest

from guest import boot, bridged_taps, tap_netdev
from harness import PROGRAM, findings, profile, total, write_testbed

Nic = namedtuple("Nic", "address node tap queues device")
VIRTIO = "virtio-net-pci,disable-legacy=on,iommu_platform=on,mq=on,vectors=16"
ON_0 = Nic("0000:41:00.0", 0, "t0", 4, f"{VIRTIO},bus=slot0")
ON_1 = Nic("0000:81:00.0", 1, "t1", 4, f"{VIRTIO},bus=slot1")
# QEMU's RSS stops reading the tap once a ring is full, so this gets fewer than 256 frames a run.
ALSO_ON_1 = Nic("0000:82:00.0", 1, "t2", 4, f"{VIRTIO},bus=slot2,rss=on")
NO_NODE = Nic("0000:00:08.0", None, "t3", 1, f"{VIRTIO},bus=pcie.0,addr=8")
WITH_KERNEL = Nic("0000:00:09.0", None, "t4", 1, "e1000,bus=pcie.0,addr=9")
ON_VFIO = (ON_0, ON_1, ALSO_ON_1, NO_NODE)
NICS = (*ON_VFIO, WITH_KERNEL)

NODES = (0, 1)
PAGES_PER_NODE = 120
PAGES = "/sys/devices/system/node/node{}/hugepages/hugepages-2048kB/{}_hugepages"
RUN = f"{shlex.quote(str(PROGRAM))} run profile.yaml --testbed testbed.yaml --json"
FEW = "rate: 20kpps, frames: 200"
AS_NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups"

# The capture fills a pipe, so the program cannot end until the kernel's view of it is copied.
RUN_AND_LOOK = f"""
exec 4>&1
{{
    {RUN} --capture /dev/fd/3 3>&1 >&4 &
    echo $! > pid
    wait $! && echo 0 > status || echo $? > status
}} | {{
    if [ "$(head -c 1 | wc -c)" = 1 ]; then
        cat "/proc/$(cat pid)/numa_maps" > numa_maps
        cat "/proc/$(cat pid)/task/"*/status > threads
    fi
    cat > /dev/null
}}
exit "$(cat status)"
"""


def machine():
    """Each node has two cores of two threads, and its own PCI bridge."""
    arguments = ["-M", "q35", "-m", "1G", "-smp", "8,sockets=2,cores=2,threads=2",
                 "-device", "intel-iommu,intremap=on"]
    for node in NODES:
        arguments += [
            "-object", f"memory-backend-ram,id=ram{node},size=512M",
            "-numa", f"node,nodeid={node},cpus={4 * node}-{4 * node + 3},memdev=ram{node}",
            "-device", f"pxb-pcie,id=node{node},bus_nr={0x40 * (node + 1)},numa_node={node},"
                       f"bus=pcie.0,addr=1{node}"]
    for slot, nic in enumerate((ON_0, ON_1, ALSO_ON_1)):
        arguments += ["-device", f"pcie-root-port,id=slot{slot},bus=node{nic.node},chassis={slot}"]
    for nic in NICS:
        arguments += [*tap_netdev(nic.tap, nic.queues),
                      "-device", f"{nic.device},netdev={nic.tap},romfile="]
    return arguments


@pytest.fixture(scope="module")
def inside():
    with bridged_taps({nic.tap: nic.queues for nic in NICS}) as prefix:
        yield prefix


@pytest.fixture(scope="module")
def booted(inside, tmp_path_factory):
    modules = ["vfio_iommu_type1", "vfio-pci", "e1000"]
    with boot(tmp_path_factory.mktemp("guest"), machine(), modules,
              "intel_iommu=on iommu=pt", inside) as guest:
        for nic in ON_VFIO:
            guest.output(f"""cd /sys/bus/pci/devices/{nic.address}
                             echo vfio-pci > driver_override
                             echo {nic.address} > driver/unbind
                             echo {nic.address} > /sys/bus/pci/drivers_probe""")
        yield guest


@pytest.fixture
def guest(booted, in_own_folder, monkeypatch):
    monkeypatch.chdir(booted.folder)
    reserve_pages(booted, PAGES_PER_NODE)
    return booted


def reserve_pages(guest, count):
    guest.output("\n".join(f"echo {count} > {PAGES.format(node, 'nr')}" for node in NODES))


def port(nic, lcores_each_way=1):
    return (f'device: "{nic.address}", speed: 10G, generators: {lcores_each_way}, '
            f"analyzers: {lcores_each_way}")


def result_of(finished):
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def refusal_of(finished):
    assert (finished.returncode, finished.stdout) == (2, ""), finished.stderr
    assert finished.stderr.count("\n") == 1 and "EAL" not in finished.stderr
    return finished.stderr


def cpu_sets(text):
    """One for each of the kernel's lists, such as `0-3,6`."""
    ranges = [[part.split("-") for part in line.split(",")] for line in text.split()]
    return [{cpu for ends in line for cpu in range(int(ends[0]), int(ends[-1]) + 1)}
            for line in ranges]


def cpus_of(row):
    return row["generator_cpus"] + row["analyzer_cpus"]


def pinned_cpus(guest):
    lists = re.findall(r"Cpus_allowed_list:\s*(\d+)\n", (guest.folder / "threads").read_text())
    return set(map(int, lists))


def mapped_pages(guest, kind=" huge "):
    """For each node, the pages of the mappings whose line in numa_maps matches."""
    lines = re.findall(f".*{kind}.*", (guest.folder / "numa_maps").read_text())
    return [sum(map(int, re.findall(rf" N{node}=(\d+)", "\n".join(lines)))) for node in NODES]


def share_of_first_queue(inside, nic):
    """Of the frames that the bridge has put into a NIC's receive queues."""
    every, *each = json.loads(inside.shell(f"tc -s -j qdisc show dev {nic.tap}"))
    return each[-1]["packets"] / every["packets"]


def test_eight_lcores_carry_every_frame_between_ports_on_both_nodes(guest, inside):
    write_testbed(port(ON_0, 2), port(ON_1, 2))
    flow = "qps: 32, message: [0, 100, 9000], rate: 20kpps, frames: 2000"
    profile(flow, f"from: b, to: a, ip: v6, {flow}", duration="4s")
    finished = guest.run(RUN_AND_LOOK)
    result = result_of(finished)
    assert [(row["sent"], row["received"], row["duplicates"]) for row in result["flows"]] == [
        (2000, 2000, 0)] * 2
    assert result["totals"]["icrc_ok"] == 4000
    assert "lcores-shared" not in findings(result)
    assert 0 < share_of_first_queue(inside, ON_0) < 0.8

    cpus_of_node = cpu_sets(guest.output("cat /sys/devices/system/node/node[01]/cpulist"))
    for node, row in zip(NODES, result["ports"]):
        assert row["numa_node"] == row["pool_numa_node"] == node
        assert len(row["generator_cpus"]) == 2 and set(cpus_of(row)) == cpus_of_node[node]
        assert ("port {}: NUMA node {}; generating on CPU {},{}; analysing on CPU {},{}\n"
                .format(row["name"], node, *cpus_of(row))) in finished.stderr
    assert pinned_cpus(guest) == set(range(8))
    assert min(mapped_pages(guest)) > 30


def test_ports_on_the_second_node_get_its_pages_and_whole_cores_of_it(guest):
    """DPDK's own choice would be node 0, which here has only DPDK's own tables."""
    write_testbed(port(ON_1), port(ALSO_ON_1))
    profile(FEW, duration="2s")
    result = result_of(guest.run(RUN_AND_LOOK))
    assert total(result, "received") == 200
    on_first, on_second = mapped_pages(guest)
    assert on_first <= 2 and on_second > 30
    on_first, on_second = mapped_pages(guest, r" anon=\d{5}")
    assert on_first < 4000 and on_second > 16000, "the analyzer's capture ring has 16,384 pages"

    generator, analyzer = (result["ports"][0]["generator_cpus"][0],
                           result["ports"][1]["analyzer_cpus"][0])
    local, siblings = cpu_sets(guest.output(f"""cd /sys/devices/system
        cat node/node1/cpulist cpu/cpu{generator}/topology/thread_siblings_list"""))
    assert pinned_cpus(guest) == {generator, analyzer} < local
    assert len(siblings) == 2 and analyzer not in siblings


def test_the_hugepages_that_the_refusals_ask_for_are_enough(guest):
    """The port without a node opens first, and must not take the pages of the others."""
    write_testbed(port(NO_NODE, 2), port(ON_1), port(ON_0))
    profile(FEW, f"from: c, to: a, {FEW}", duration="2s")
    reserve_pages(guest, 0)
    for node in (1, 0):
        remedy = re.search(rf"hugepages on NUMA node {node}, .* run `(.*)`",
                           refusal_of(guest.run(RUN)))
        guest.output(remedy[1].replace("sudo ", ""))
    finished = guest.run(RUN)
    result = result_of(finished)
    assert [flow["received"] for flow in result["flows"]] == [200, 200]
    assert [(row["numa_node"], row["pool_numa_node"]) for row in result["ports"]] == [
        (None, 1), (1, 1), (0, 0)]
    assert "its queues allow only 1 of 2 generators" in finished.stderr


@pytest.mark.parametrize("address, remedy", [
    (WITH_KERNEL.address, f"e1000: run `dpdk-devbind.py --bind=vfio-pci {WITH_KERNEL.address}`"),
    ("0000:55:00.0", "`lspci -D` lists them"),
], ids=["kernel-driver", "unknown"])
def test_a_device_that_dpdk_cannot_have_is_refused_with_its_remedy(guest, address, remedy):
    write_testbed(port(ON_0), f'device: "{address}"')
    profile("")
    assert remedy in refusal_of(guest.run(RUN))


def test_a_device_that_another_process_holds_is_refused(guest):
    write_testbed(port(ON_0))
    profile("to: a")
    group = f"$(basename $(readlink /sys/bus/pci/devices/{ON_0.address}/iommu_group))"
    assert "in use by another process" in refusal_of(guest.run(f"exec 9<>/dev/vfio/{group}; {RUN}"))


def test_the_remedies_for_a_user_without_permission_lead_to_a_run(guest):
    write_testbed(port(ON_0), port(ALSO_ON_1, 2))
    profile(f"qps: 32, {FEW}", duration="2s")
    run = f"{AS_NOBODY} {RUN}"
    for _ in NODES:
        remedy = re.search(r"`sudo (chown \$USER /dev/vfio/\d+)`",
                           refusal_of(guest.run(f"ulimit -l unlimited; {run}")))
        guest.output(f"USER=65534; {remedy[1]}")
    assert "`ulimit -l unlimited`" in refusal_of(guest.run(f"ulimit -l 8192; {run}"))
    result = result_of(guest.run(f"ulimit -l unlimited; {run}"))
    assert total(result, "received") == 200


def test_the_doctor_sees_each_port_s_node_and_driver(guest):
    write_testbed(*map(port, (ON_0, ON_1, NO_NODE, WITH_KERNEL)))
    finished = guest.run(f"{shlex.quote(str(PROGRAM))} doctor --testbed testbed.yaml --json")
    assert finished.returncode == 1, finished.stderr
    result = json.loads(finished.stdout)
    assert [(card["numa_node"], card["driver"]) for card in result["cards"]] == [
        (0, "vfio-pci"), (1, "vfio-pci"), (None, "vfio-pci"), (None, "e1000")]
    assert result["host"] == {"cpus": "0-7", "numa_nodes": 2,
                              "free_hugepage_bytes": 2 * PAGES_PER_NODE * 2**21}
    assert {"wrong-driver", "numa-unknown", "numa-hugepages"} <= findings(result)
    assert all(WITH_KERNEL.address in finding["message"] for finding in result["findings"]
               if finding["severity"] == "error")
