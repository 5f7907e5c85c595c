"""--testbed on DPDK's virtual devices, with roles on their own lcores. No root is needed."""

import csv
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import (CORPUS, POLICY, PROGRAM, SANITIZED_PROGRAM, check, findings, profile,
                     refusal, require, run, total, tshark, write_testbed)

NULL = 'device: "net_null0,no-rx=1"'


def test_a_null_port_sends_what_is_asked_and_warns_of_the_silent_path():
    result = run(profile("rate: 1Mpps, frames: 5000", duration="1s"), "--testbed", "null-ports",
                 "--", "--no-pci", "-l", min(os.sched_getaffinity(0)))
    flow = result["flows"][0]
    assert (result["fabric"], flow["sent"], flow["received"]) == ("real", 5000, 0)
    assert flow["goodput_gbps"] is flow["latency_ns"]["p50"] is None
    assert "path-silent" in findings(result)


def test_a_dead_path_does_not_fail_the_switch():
    result = run("incast", "--testbed", "null-ports", *POLICY, status=3)
    assert "path itself may be dead" in check(result, "lossless")["reason"]


def test_a_stall_while_the_fabric_drains_is_not_loss():
    """At 10M, the frames that wait when the sending ends take over a second to arrive."""
    path = profile("rate: max, frames: 400", duration="50ms")
    with subprocess.Popen([PROGRAM, "run", path, "--realtime", "--speed", "10M", "--json"],
                          stdout=subprocess.PIPE) as process:
        for signal_number, then_s in ((signal.SIGCONT, 0.9), (signal.SIGSTOP, 0.4)):
            process.send_signal(signal_number)
            time.sleep(then_s)
        process.send_signal(signal.SIGCONT)
        assert total(json.loads(process.communicate(timeout=60)[0]), "lost") == 0


def test_a_rate_beyond_the_host_is_reported():
    path = profile("op: cnp, rate: 5Gpps", duration="300ms")
    assert "rate-not-reached" in findings(run(path, "--testbed", "null-ports", "--lcores",
                                              min(os.sched_getaffinity(0))))


@pytest.mark.parametrize("program", [PROGRAM, SANITIZED_PROGRAM], ids=["plain", "sanitized"])
def test_a_loopback_returns_every_frame_of_every_priority(program):
    path = profile("to: a, qps: 100, message: [0, 100, 9000], frames: 3000, rate: max",
                   "to: a, op: cnp, dscp: 48, frames: 3000",
                   "to: a, op: udp, dscp: 0, frames: 3000",
                   extra="pauses: {from: a, priorities: 5, duration: 400ms, interval: 1ms}",
                   duration="1s")
    result = run(path, "--testbed", write_testbed("device: net_ring0"), "--capture", "out.pcapng",
                 program=program)
    assert [flow["received"] for flow in result["flows"]] == [3000] * 3
    assert result["totals"]["icrc_ok"] == 6000
    assert result["pauses"][0]["frames"] == result["pauses_sent"][0]["frames"] > 1
    times = [float(row[0]) for row in tshark("out.pcapng", "frame.time_epoch")]
    assert len(times) == result["totals"]["frames"] and abs(times[0] - time.time()) < 120


def test_jumbo_frames_cross_memif_whole():
    socket = f"socket=rocebench-{os.getpid()}"
    testbed = write_testbed(f'device: "net_memif0,role=server,{socket}"',
                            f'device: "net_memif1,role=client,{socket}"')
    result = run(profile("message: [64, 9000], frames: 5000", duration="1s"), "--testbed", testbed,
                 "--icrc", "all")
    assert total(result, "received") == result["totals"]["icrc_ok"] == 5000


def test_no_pause_is_sent_unless_the_testbed_is_isolated():
    testbed = write_testbed(NULL, 'device: "net_pcap0,tx_pcap=sent.pcap"', isolated=False)
    assert "isolated: true" in refusal("pause-storm", "--testbed", testbed)
    assert not Path("sent.pcap").exists()


def test_frames_of_an_earlier_run_are_foreign():
    path = profile("message: [0, 5000], frames: 500", duration="300ms")
    run(path, "--capture", "earlier.pcap")
    result = run(path, "--testbed", write_testbed(NULL, 'device: "net_pcap0,rx_pcap=earlier.pcap"'))
    assert total(result, "received") == 0
    assert result["totals"]["foreign"] == result["totals"]["icrc_ok"] == 500


def test_the_parser_agrees_with_real_captures():
    """The pcap driver plays each plain Ethernet capture of the corpus into an analyzer."""
    require(CORPUS.is_dir(), "needs the capture corpus beside the checkout")
    with open(CORPUS / "expected.tsv") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    keys = ("frames", "roce", "rocev1", "cnp", "ce", "naks", "pfc", "pause", "icrc_ok", "icrc_bad")
    compared = 0
    for row in rows:
        capture = CORPUS / row["file"]
        info = subprocess.run(["capinfos", "-TrEl", capture], capture_output=True, text=True)
        if info.stdout.split("\t")[1:2] != ["ether"] or tshark(
                capture, "frame.number", where="vxlan || gre || frame.cap_len < frame.len"):
            continue
        subprocess.run(["editcap", "-F", "pcap", capture, "plain.pcap"], check=True)
        testbed = write_testbed('device: "net_pcap0,rx_pcap=plain.pcap"')
        path = profile("to: a, op: udp, frame: 9600, start: 1h", duration="100ms")
        totals = run(path, "--testbed", testbed)["totals"]
        judged = [key for key in keys if row[key]]
        assert [totals[key] for key in judged] == [int(row[key]) for key in judged], row["file"]
        compared += 1
    assert compared >= 10


def interrupt_once_capturing(arguments, signal_number):
    with subprocess.Popen([PROGRAM, "run", *arguments, "--json", "--capture", "out.pcapng",
                           "--snaplen", "100"], stdout=subprocess.PIPE) as process:
        try:
            deadline = time.monotonic() + 60
            # The file's headers come before the load.
            while not Path("out.pcapng").exists() or Path("out.pcapng").stat().st_size < 4096:
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.01)
            process.send_signal(signal_number)
            return json.loads(process.communicate(timeout=60)[0]), process.returncode
        finally:
            process.kill()


def test_ctrl_c_on_the_embedded_fabric_releases_drains_and_reports():
    switch = ("--policy", "patient.yaml")
    Path("patient.yaml").write_text("classes: [{name: x, dscp: 26, priority: 3, lossless: true}]")
    path = profile("", "from: c, to: d, dscp: 0, rate: 10kpps", duration="1h",
                   extra="pauses: {from: b, priorities: 3}")
    result, status = interrupt_once_capturing([path, *switch], signal.SIGINT)
    assert (status, result["interrupted"], result["verdict"]) == (3, True, "inconclusive")
    assert 0 < result["duration_ns"] < 3600e9
    assert result["flows"][0]["received"] > 0 == total(result, "lost")
    assert len(tshark("out.pcapng", "frame.number")) == result["totals"]["frames"]


def test_sigterm_on_real_ports_sends_the_release_last():
    path = profile("to: a, rate: 20kpps", duration="1h", extra="pauses: {from: a, priorities: 3}")
    arguments = [path, "--testbed", write_testbed("device: net_ring0")]
    result, status = interrupt_once_capturing(arguments, signal.SIGTERM)
    assert (status, result["interrupted"], total(result, "lost")) == (0, True, 0)
    quanta = [row[0] for row in tshark("out.pcapng", "macc.cbfc.pause_time.c3", where="macc")]
    assert quanta[-1] == "0" and set(quanta[:-1]) == {"65535"}
