"""`capture` from DPDK ports and kernel interfaces, and the flight recorder that `run` shares."""

import contextlib
import json
import re
import signal
import subprocess
from pathlib import Path

import pytest

from captures import (C, CE, SEQUENCE_NAK, Talk, analyze, changed, in_vxlan, pcap, pfc, refused,
                      warnings)
from fake_host import FakeHost
from harness import (PROGRAM, SANITIZED_PROGRAM, changed_policy, invoke, profile, run, total,
                     tshark, write, write_testbed)

SENDER = """
import socket, sys, time
from scapy.utils import RawPcapReader
with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as out:
    out.bind(("sa", 0))
    for _ in range(int(sys.argv[2])):
        for data, _ in RawPcapReader(sys.argv[1]):
            out.send(data)
            time.sleep(float(sys.argv[3]))
"""


def played(records):
    """A testbed whose one port receives these frames."""
    return write_testbed(f'device: "net_pcap0,rx_pcap={pcap(records, "played.pcap")}", speed: 10G')


def capture(*arguments, status=0, **options):
    finished = invoke("capture", "--json", *arguments, **options)
    assert finished.returncode == status, finished.stderr
    return json.loads(finished.stdout)


def psns(name):
    return [int(psn) for psn, in tshark(name, "infiniband.bth.psn", where="infiniband")]


def stated_drops(name):
    listing = subprocess.check_output(["tshark", "-X", "read_format:MIME Files Format", "-r", name,
                                       "-V"], text=True)
    return sum(map(int, re.findall(r"Number of Dropped Packets: (\d+)", listing)))


def test_a_testbed_s_port_is_recorded_through_a_filter_and_a_snap_length():
    records = sorted(Talk().exchange(range(40)).records + Talk(C).exchange(range(9)).records)
    result = capture("out.pcapng", "--testbed", played(records), "--duration", "200ms",
                     "--filter", f"src {C}", "--snaplen", 60, program=SANITIZED_PROGRAM)
    assert (result["totals"]["roce"], result["capture"]["frames"]) == (98, 9)
    assert tshark("out.pcapng", "frame.interface_name", "frame.cap_len", "frame.len", "ip.src") == [
        ("a", "60", "122", C)] * 9


def with_event(add):
    talk = Talk().exchange(range(60))
    add(talk)
    return talk.exchange(range(61, 120)).records


EVENTS = {
    "loss": lambda talk: talk.send(60).answer(60, SEQUENCE_NAK).exchange([60]),
    "nak": lambda talk: talk.send(60).answer(60, 0x62),
    "ce": lambda talk: talk.exchange([60], tos=CE),
    "cnp": lambda talk: talk.exchange([60]).cnp(),
    "pause": lambda talk: talk.exchange([60]).add(pfc(3, 0)).add(pfc(3)),
}
SHOWN_BY = {"loss": "infiniband.aeth.syndrome==0x60", "nak": "infiniband.aeth.syndrome==0x62",
            "ce": "ip.dsfield.ecn==3", "cnp": "infiniband.bth.opcode==129",
            "pause": "macc.cbfc.pause_time.c3>0"}


@pytest.mark.parametrize("kind", EVENTS)
def test_the_recorder_keeps_what_came_before_and_after_its_trigger(kind):
    result = capture("out.pcapng", "--testbed", played(with_event(EVENTS[kind])), "--trigger", kind,
                     "--pre-trigger", "2KiB", "--duration", "20s", program=SANITIZED_PROGRAM)
    trigger, kept = result["capture"]["trigger"], psns("out.pcapng")
    assert tshark("out.pcapng", "frame.number", where=SHOWN_BY[kind]) == [(str(trigger["frame"]),)]
    assert trigger["kind"] == kind and result["duration_ns"] < 10**10
    # A request and its ACK take 144 and 80 bytes, so 2 KiB hold nine PSNs.
    assert 51 <= kept[0] <= 53 and 67 <= kept[-1] <= 70


def test_without_its_trigger_the_recorder_writes_no_frame():
    gap = Talk().exchange(range(9)).exchange(range(20, 29))
    result = capture("out.pcapng", "--testbed", played(gap), "--trigger", "loss,nak,ce,cnp,pause",
                     "--duration", "200ms")
    assert (result["capture"]["trigger"], result["capture"]["frames"]) == (None, 0)
    assert analyze("out.pcapng")["totals"]["frames"] == 0


@pytest.mark.parametrize("kind, flow, nic", [
    ("loss", "op: udp, dscp: 0, frame: 1518", "mlx5"), ("ce", "", "mlx5"),
    ("pause", "", "transparent"), ("pause", "", "mlx5")])
def test_a_run_has_the_same_triggers(kind, flow, nic):
    path = profile(f"from: [a, b], to: c, start: 1ms, {flow}",
                   "name: calm, to: c, rate: 1%, from: a")
    result = run(path, "--nic", nic, "--capture", "out.pcapng", "--snaplen", 128, "--trigger", kind,
                 "--pre-trigger", "16KiB")
    trigger = result["capture"]["trigger"]
    assert trigger["kind"] == kind and trigger["time_ns"] > 1_000_000
    assert 100 < len(tshark("out.pcapng", "frame.number")) == result["capture"]["frames"] < 260
    assert total(result, "received") > 10_000


def test_the_loss_of_a_run_s_last_frames_fires_too():
    lossy = changed_policy(("trust: dscp", "model: {faults: {loss: 100%}}"))
    result = run(profile("frames: 5"), "--switch", lossy, "--capture", "out.pcapng",
                 "--trigger", "loss")
    assert result["capture"]["trigger"]["kind"] == "loss"


@pytest.mark.parametrize("name, option, files", [("out.pcapng", ("--rotate-size", "40KB"), 9),
                                                 ("out.pcap", ("--rotate-time", "500us"), 4)])
def test_rotated_files_hold_every_frame_once(name, option, files):
    path = profile("rate: 1Mpps, frames: 1990, message: 64")
    result = run(path, "--capture", name, *option, program=SANITIZED_PROGRAM)
    parts = sorted(Path().glob("out_*"))
    assert len(parts) == result["capture"]["files"] == files
    assert option[0] == "--rotate-time" or all(part.stat().st_size <= 40_000 for part in parts)
    whole = analyze(*parts)
    assert (whole["totals"]["frames"], whole["findings"]) == (1990, [])

    run(path, "--capture", f"new{name}", *option, "--keep-files", 2)
    assert [part.read_bytes() for part in sorted(Path().glob("newout_*"))] == [
        part.read_bytes() for part in parts[-2:]]


@pytest.mark.parametrize("name", ["out.pcapng", "out.pcap"])
@pytest.mark.parametrize("limit", [20_000, 700_000])
def test_a_full_disk_ends_the_capture_with_an_error_and_a_readable_file(name, limit):
    testbed = write_testbed("device: net_null0, speed: 10G")
    result = capture(name, "--testbed", testbed, "--duration", "60s", status=2,
                     prefix=["prlimit", f"--fsize={limit}"])
    assert limit - 200 < Path(name).stat().st_size <= limit and result["duration_ns"] < 3 * 10**10
    assert len(tshark(name, "frame.number")) == result["capture"]["frames"]
    assert "file-cut-short" not in warnings(analyze(name))


def test_what_a_ring_or_a_nic_drops_is_recorded_in_the_file():
    switch = changed_policy(("trust: dscp", "model: {tester: {loss: 1%}}"))
    result = run(profile("frames: 3000"), "--switch", switch, "--capture", "out.pcapng",
                 "--snaplen", 128)
    assert result["capture"]["missed"] == total(result, "lost") == stated_drops("out.pcapng") > 0
    assert warnings(analyze("out.pcapng")) == set()


def test_mlx5_ports_listen_and_send_nothing():
    host = FakeHost()
    with host.started("out.pcapng", "--duration", "150ms", name="capture") as process:
        result = json.loads(host.finish(process, (0,))[0])
    assert [port["counters"]["tx_packets_phy"] for port in result["ports"]] == [0, 0]
    assert [row["mtu"] for row in host.events("running")] == [9216 + 4] * 2  # and a VLAN tag
    assert len(host.events("promiscuous")) == 2 and result["capture"]["missed"] == 0


@contextlib.contextmanager
def listening(namespace, *arguments):
    command = [*namespace, PROGRAM, "capture", "--json", "out.pcapng", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          text=True) as process:
        try:
            assert any("listening on" in line for line in process.stderr)
            yield process
        finally:
            process.kill()


def send(namespace, records, rounds=1, gap_s=0.001):
    subprocess.run([*namespace, "/usr/bin/python3", write("send.py", SENDER), pcap(records),
                    str(rounds), str(gap_s)], check=True, timeout=100)


def outcome(process):
    result = json.loads(process.stdout.read())
    assert process.wait(timeout=60) == 0
    return result


@pytest.mark.parametrize("source", ["interface", "any", "testbed"])
def test_a_kernel_interface_is_recorded_until_ctrl_c(bridge, source):
    records = Talk().go_back().records
    bridge.shell("ip link set sa nomaster")
    options = (("--testbed", write_testbed("device: ta")) if source == "testbed" else
               ("--interface", "ta") if source == "interface" else ("-i", "any"))
    with listening(bridge, *options, "--duration", "60s", "--filter",
                   "inbound and udp" if source == "any" else "udp") as process:
        send(bridge, records)
        process.send_signal(signal.SIGINT)
        assert outcome(process)["capture"]["missed"] == 0
    assert analyze("out.pcapng")["totals"] == analyze(pcap(records))["totals"]
    assert bridge.shell("cat /sys/class/net/ta/statistics/tx_packets").strip() == "0"


def test_a_trigger_inside_a_tunnel_or_a_count_ends_it(bridge):
    records = changed(with_event(EVENTS["cnp"]), in_vxlan)
    for options, frames in ((("--trigger", "cnp", "--post-trigger", 1), 123), (("--count", 7), 7)):
        with listening(bridge, "-i", "ta", "--filter", "udp", "--duration", "60s",
                       *options) as process:
            send(bridge, records, gap_s=0)
            assert outcome(process)["capture"]["frames"] == frames


def test_what_the_kernel_drops_is_recorded_in_the_file(bridge):
    with listening(bridge, "-i", "ta", "--filter", "udp", "--duration", "100s") as process:
        process.send_signal(signal.SIGSTOP)
        send(bridge, [Talk().send(0, body=bytes(8000)).records[0]] * 100, rounds=120, gap_s=0)
        process.send_signal(signal.SIGCONT)
        process.send_signal(signal.SIGINT)
        counts = outcome(process)["capture"]
    assert counts["missed"] == stated_drops("out.pcapng") > 0
    assert counts["frames"] + counts["missed"] == 12_000


def test_bad_options_are_refused(bridge):
    testbed = ("--testbed", "null-ports")
    for arguments, words in (
            (("-i", "ta"), "one FILE"), (("out",), "either --interface"),
            (("out", *testbed, "--port", "z"), "which has a, b"),
            (("out", *testbed, "--trigger", "drop"), "loss, nak, ce, cnp, pause"),
            (("out", *testbed, "--keep-files", 3), "needs --rotate"),
            (("out", *testbed, "--pre-trigger", "1MB"), "needs --trigger"),
            (("out.pcap.gz", *testbed), "would not be compressed")):
        assert words in refused(*arguments, command="capture")
    assert "ip link" in invoke("capture", "out", "-i", "absent0", prefix=bridge).stderr
    assert not Path("out").exists()


def test_a_run_s_filtered_capture_is_not_taken_for_loss():
    run("incast", "--duration", "1ms", "--capture", "out.pcapng", "--snaplen", 128,
        "--filter", "ip[1] & 3 == 3")
    assert warnings(analyze("out.pcapng")) == set()
