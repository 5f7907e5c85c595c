"""Roles on many lcores: how they share a port, and that ThreadSanitizer finds no race in them.

Nothing is suppressed. Each role has a thread of its own, however few CPUs the host has.
"""

import collections
import json
import os
import platform
import signal
import subprocess
import time
from pathlib import Path

import pytest

from fake_host import ADDRESSES, FakeHost
from harness import ROOT, findings, invoke, profile, run, total, tshark, write_testbed
from namespace import routed_port

SANITIZED = ROOT / "build-tsan/app/rocebench"
LOOPBACK = "device: net_ring0, generators: 3, analyzers: 3"
PAUSES = "pauses: {from: %s, priorities: 5, duration: 2s, interval: 5ms}"
CAPTURE = ("--capture", "out.pcapng", "--snaplen", 128)


@pytest.fixture(scope="module")
def many_cpus(tmp_path_factory):
    """A command prefix. GCC 12's sanitizer needs fixed addresses on newer kernels."""
    library = tmp_path_factory.mktemp("preload") / "many_cpus.so"
    subprocess.run(["gcc", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC",
                    "-o", library, ROOT / "tests/many_cpus.c"], check=True)
    fixed = ["setarch", platform.machine(), "--addr-no-randomize"]
    is_allowed = subprocess.run([*fixed, "true"], capture_output=True).returncode == 0
    return [*fixed * is_allowed, "env", "TSAN_OPTIONS=exitcode=66", f"LD_PRELOAD={library}"]


def result_without_races(status, output, errors):
    assert "ThreadSanitizer" not in errors, errors
    assert status == 0, errors
    return json.loads(output)


def run_sanitized(prefix, *arguments):
    finished = invoke("run", "--json", *arguments, program=SANITIZED, prefix=prefix)
    return result_without_races(finished.returncode, finished.stdout, finished.stderr)


def interrupt_sanitized(prefix, *arguments):
    """Sends Ctrl-C's signal once frames have reached the capture."""
    command = [*prefix, SANITIZED, "run", "--json", *map(str, arguments + CAPTURE)]
    with open("errors", "w") as errors, subprocess.Popen(command, stdout=subprocess.PIPE,
                                                         stderr=errors) as process:
        try:
            deadline = time.monotonic() + 90
            while not Path("out.pcapng").exists() or Path("out.pcapng").stat().st_size < 10000:
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.01)
            process.send_signal(signal.SIGINT)
            output = process.communicate(timeout=90)[0]
        finally:
            process.kill()
    return result_without_races(process.returncode, output, Path("errors").read_text())


def lcore_counts(port):
    return len(set(port["generator_cpus"])), len(set(port["analyzer_cpus"]))


def test_the_sanitized_build_is_instrumented():
    assert b"__tsan_write8" in SANITIZED.read_bytes()


def test_generators_analyzers_pauses_and_capture_on_one_port(many_cpus):
    path = profile("to: a, qps: 12, message: [0, 100, 9000], frames: 3000, rate: max",
                   "to: a, qps: 6, op: cnp, dscp: 48, frames: 3000, rate: 30kpps",
                   extra=PAUSES % "a", duration="3s")
    result = run_sanitized(many_cpus, path, "--testbed", write_testbed(LOOPBACK), *CAPTURE)
    assert lcore_counts(result["ports"][0]) == (3, 3) and "lcores-shared" not in findings(result)
    assert [(flow["sent"], flow["received"]) for flow in result["flows"]] == [(3000, 3000)] * 2
    assert result["flows"][0]["reordered"] == result["flows"][0]["duplicates"] == 0
    assert result["totals"]["icrc_ok"] == 6000
    assert result["pauses"][0]["frames"] == result["pauses_sent"][0]["frames"] > 1
    assert len(tshark("out.pcapng", "frame.number")) == result["totals"]["frames"]


def test_ctrl_c_stops_every_generator_and_releases_the_pause(many_cpus):
    path = profile("to: a, qps: 12, rate: 5kpps", extra="pauses: {from: a, priorities: 5}",
                   duration="1h")
    result = interrupt_sanitized(many_cpus, path, "--testbed", write_testbed(LOOPBACK))
    assert result["interrupted"] and total(result, "sent") == total(result, "received") > 0
    assert tshark("out.pcapng", "macc.cbfc.pause_time.c5", where="macc")[-1] == ("0",)


def test_the_embedded_fabric_in_real_time_with_congestion_and_pauses(many_cpus):
    path = profile("from: [a, b], to: c, qps: 4, frames: 1500, rate: max", extra=PAUSES % "c",
                   duration="4s")
    result = run_sanitized(many_cpus, path, "--realtime", "--speed", "1G", "--nic", "transparent",
                           *CAPTURE)
    assert len({cpu for port in result["ports"] for cpu in port["generator_cpus"]}) == 2
    assert total(result, "sent") == total(result, "received") == 3000
    assert len(tshark("out.pcapng", "frame.number")) == result["totals"]["frames"]


def test_ctrl_c_on_the_embedded_fabric_in_real_time(many_cpus):
    path = profile("from: [a, b], to: c, rate: 2kpps", extra=PAUSES % "c", duration="1h")
    result = interrupt_sanitized(many_cpus, path, "--realtime", "--speed", "1G")
    assert result["interrupted"] and total(result, "sent") == total(result, "received") > 0


def test_the_station_answers_a_router_that_keeps_asking(many_cpus, router):
    """The router forgets us every 100 ms, so its questions go through the analyzers' inboxes."""
    router.shell("""cd /proc/sys/net/ipv4/neigh/sb
                    echo 100 > base_reachable_time_ms; echo 0 > delay_first_probe_time
                    echo 100 > ucast_solicit; echo 50000000 > unres_qlen_bytes
                    nft 'add table arp test
                         add chain arp test input {type filter hook input priority 0;}
                         add rule arp test input iifname sb arp operation reply counter'""")
    lcores = ", generators: 2, analyzers: 2"
    testbed = write_testbed(routed_port(0, "ta") + lcores, routed_port(1, "tb") + lcores)
    path = profile("qps: 16, message: 1024, rate: 1kpps, frames: 1000", duration="4s")
    result = run_sanitized([*router, *many_cpus], path, "--testbed", testbed, *CAPTURE)
    assert [lcore_counts(port) for port in result["ports"]] == [(2, 1), (0, 2)]
    assert total(result, "sent") == total(result, "received") == 1000
    assert router.rule_counts()[0] >= 3


def test_nic_clocks_scheduled_pauses_and_counters_on_the_fake_mlx5(many_cpus):
    host = FakeHost()
    own = {key: value for key, value in host.environment.items() if os.environ.get(key) != value}
    own["LD_PRELOAD"] += ":" + many_cpus[-1].removeprefix("LD_PRELOAD=")
    testbed = write_testbed(*(f'device: "{address}", generators: 2, analyzers: 2, lcores: 0-15'
                              for address in ADDRESSES))
    flow = "qps: 32, message: 1024, rate: 10kpps, frames: 640"
    path = profile(flow, f"from: b, to: a, {flow}", extra=PAUSES % "b", duration="3s")
    result = run_sanitized([*many_cpus, *map("=".join, own.items())], path, "--testbed", testbed)
    assert [(*lcore_counts(port), port["time_source"]) for port in result["ports"]] == [
        (2, 2, "nic")] * 2
    assert total(result, "sent") == total(result, "received") == 1280


def test_generators_share_a_flow_s_qps_frames_and_rate():
    path = profile("to: a, qps: 10, message: 256, rate: 2kpps, frames: 2000", duration="3s")
    result = run(path, "--testbed", write_testbed(LOOPBACK), *CAPTURE)
    assert len(result["ports"][0]["generator_cpus"]) == 3
    assert total(result, "sent") == total(result, "received") == 2000

    frames_of_qp = collections.defaultdict(list)
    for qp, psn, time_s in tshark("out.pcapng", "infiniband.bth.destqp", "infiniband.bth.psn",
                                  "frame.time_relative", where="infiniband"):
        frames_of_qp[qp].append((int(psn), float(time_s)))
    assert len(frames_of_qp) == 10
    for frames in frames_of_qp.values():
        psns, times_s = zip(*frames)
        assert [(psn - psns[0]) % 2**24 for psn in psns] == list(range(200))
        # A stall of the host moves some frames, but not the middle one of these spans.
        spans_s = sorted(later - earlier for earlier, later in zip(times_s, times_s[50:]))
        assert spans_s[len(spans_s) // 2] == pytest.approx(50 * 10 / 2000, rel=0.15)


@pytest.mark.parametrize("where, wanted", [(("--testbed", "testbed.yaml"), 6),
                                           (("--realtime", "--speed", "1G"), 3)])
def test_too_few_cpus_are_shared_and_the_result_says_so(where, wanted):
    write_testbed(LOOPBACK)
    flow = "qps: 6, rate: 20kpps, frames: 600" + ", to: a" * ("--testbed" in where)
    result = run(profile(flow, duration="1s"), *where, "--lcores", min(os.sched_getaffinity(0)))
    assert total(result, "received") == 600
    assert [finding["message"] for finding in result["findings"]
            if finding["id"] == "lcores-shared"] == [
        f"the ports' rates call for {wanted} lcores, and they share 1"]
