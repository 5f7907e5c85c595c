"""One capture in every form gives the same totals, and a bad file a clear word."""

import gzip
import json
import random
import struct
import subprocess
from pathlib import Path

import pytest
from scapy.layers.inet import IP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Ether

from captures import (A, A6, B6, C, CE, MS, US, Talk, analyze, block, changed, in_vxlan, pcap,
                      pcap_bytes, pfc, refused, section, warnings)
from harness import (POLICY, PROGRAM, SANITIZED_PROGRAM, findings, invoke, profile, run, tshark,
                     write)

RECORDS = Talk().go_back().exchange([108], tos=CE).cnp().exchange(range(109, 115)).records
TOTALS = dict(frames=35, roce=35, rocev1=0, cnp=1, ce=1, naks=1, retransmitted=3, pfc=0, pause=0,
              icrc_ok=35, icrc_bad=0, icrc_unchecked=0, malformed=0, copies=0)


def tagged(*ethertypes):
    tags = b"".join(struct.pack(">HH", ethertype, 100) for ethertype in ethertypes)
    return lambda data: data[:12] + tags + data[12:]


def in_gre(flags, protocol, header=b"", outer=IP(src="198.18.0.1", dst="198.18.0.9", proto=47)):
    words = bytes(4 * bin(flags).count("1"))
    ethernet = Ether(src="02:00:00:00:03:01", dst="02:00:00:00:03:02")
    return lambda data: bytes(
        ethernet / outer / (struct.pack(">HH", flags, protocol) + words + header + data))


def edited(*options):
    subprocess.run(["editcap", *options, pcap(RECORDS), "edited"], check=True)
    return "edited"


def packed(command):
    return write("packed", subprocess.check_output([command, "-c", pcap(RECORDS)]))


def wrapped(change, link_type=1):
    return lambda: pcap(changed(RECORDS, change), link_type=link_type)


ERSPAN_II = in_gre(0x1000, 0x88be, b"\x10\0\0\x05" + bytes(4))
FORMS = {
    "big-endian": lambda: pcap(RECORDS, order=">"),
    "microseconds": lambda: pcap(RECORDS, nanoseconds=False),
    "big-endian microseconds": lambda: pcap(RECORDS, order=">", nanoseconds=False),
    "editcap's pcapng": lambda: edited("-F", "pcapng"),
    "longer records": lambda: edited("-F", "modpcap"),
    "interfaces": lambda: write("ng", section(RECORDS, interfaces=((1, 6), (1, 9), (1, 128 + 30)))),
    "sections": lambda: write("ng", section(RECORDS[:9], ">", ((1, 10),)) + section(RECORDS[9:])),
    "gzip": lambda: packed("gzip"),
    "zstd": lambda: packed("zstd"),
    "two gzip members": lambda: write("gz", gzip.compress(pcap_bytes(RECORDS)[:999])
                                      + gzip.compress(pcap_bytes(RECORDS)[999:])),
    "cooked": wrapped(lambda d: b"\0\0\0\1\0\6" + d[6:12] + b"\0\0" + d[12:], 113),
    "cooked v2": wrapped(lambda d: d[12:14] + b"\0\0\0\0\0\2\0\1\0\6" + d[6:12] + b"\0\0"
                         + d[14:], 276),
    "raw IP": wrapped(lambda d: d[14:], 101),
    "VLAN": wrapped(tagged(0x8100)),
    "QinQ": wrapped(tagged(0x88a8, 0x8100)),
    "old QinQ": wrapped(tagged(0x9100, 0x8100)),
    "ERSPAN I": wrapped(in_gre(0, 0x88be)),
    "ERSPAN II": wrapped(ERSPAN_II),
    "ERSPAN III": wrapped(in_gre(0x1000, 0x22eb, b"\x20\0\0\x05" + bytes(8))),
    "ERSPAN III with its option": wrapped(
        in_gre(0x1000, 0x22eb, b"\x20\0\0\x05" + bytes(7) + b"\x01\x0c" + bytes(7))),
    "GRE over IPv6": wrapped(in_gre(0x2000, 0x6558, outer=IPv6(src=A6, dst=B6, nh=47))),
    "VXLAN": wrapped(in_vxlan),
    "mirrored VXLAN": wrapped(lambda d: ERSPAN_II(tagged(0x8100)(in_vxlan(d)))),
    "FCS": wrapped(lambda d: d + b"\xde\xad\xbe\xef", 1 | 0x2400_0000),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_result(form):
    capture = FORMS[form]()
    result = analyze(capture)
    assert result["totals"] == TOTALS and warnings(result) == {"loss"}
    assert result["duration_ns"] == pytest.approx(RECORDS[-1][0] - RECORDS[0][0], abs=2)
    assert result["input"]["start_ns"] == pytest.approx(1_700_000_000 * 10**9 + US, abs=2)
    if form != "zstd":  # which tshark reads only around a pcapng
        assert len(tshark(capture, "frame.number", where=result["findings"][0]["filter"])) == 4


@pytest.mark.parametrize("make", [lambda: pcap(RECORDS, snap=70),
                                  wrapped(lambda data: data[:70])], ids=["snap", "mirror"])
def test_frames_that_are_cut_lose_only_their_icrc(make):
    result, whole = analyze(make()), analyze(pcap(RECORDS))
    assert result["totals"] == {**TOTALS, "icrc_ok": 16, "icrc_unchecked": 19}
    assert result["connections"] == whole["connections"]


def test_a_snap_length_that_cuts_the_headers_is_named():
    assert warnings(analyze(pcap(RECORDS, snap=48))) == {"snaplen-too-short"}


@pytest.mark.parametrize("form", ["big-endian", "sections", "gzip", "zstd"])
def test_standard_input_may_come_in_crumbs(form):
    with subprocess.Popen([SANITIZED_PROGRAM, "analyze", "--json", "-"], bufsize=0,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for byte in Path(FORMS[form]()).read_bytes():
            process.stdin.write(bytes([byte]))
        assert json.loads(process.communicate(timeout=60)[0])["totals"] == TOTALS


def test_rotated_files_are_read_in_the_order_of_time():
    names = [pcap(RECORDS[at:at + 2], f"part.pcap{at // 2}") for at in range(0, 35, 2)]
    result = analyze(*sorted(names), pcap([], "no-frames.pcap"), write("just-begun.pcap", ""))
    assert result["totals"] == TOTALS and warnings(result) == {"loss", "file-cut-short"}
    assert (result["findings"][0]["file"], result["findings"][0]["frame"]) == ("part.pcap4", 2)


def test_files_of_one_time_are_not_taken_for_a_sequence():
    slow = [(1000 * time_ns, data) for time_ns, data in Talk().exchange(range(9)).records]
    assert warnings(analyze(pcap(slow, "one"), pcap(slow, "other"))) == {"files-overlap"}


def test_a_filter_and_a_window_choose_frames_and_keep_their_numbers():
    other = Talk(C).exchange(range(5)).records
    capture = pcap(other + [(MS + time_ns, data) for time_ns, data in RECORDS])
    for options in (("--filter", f"host {A}"), ("--from", "500us"),
                    ("--from", "2023-11-14T23:13:20.0005+01:00", "--to", "2023-11-14 22:14 UTC")):
        result = analyze(capture, *options)
        assert (result["totals"], result["input"]["left_out"]) == (TOTALS, 10)
        assert result["findings"][0]["frame"] == 20
    assert analyze(capture, "--to", "500us")["totals"]["frames"] == 10
    assert analyze(FORMS["raw IP"](), "--filter", f"src {A}")["totals"]["frames"] == 18


def test_the_file_gives_the_speed_and_what_its_capture_missed():
    data = section([(0, pfc(3, 1000))], options=[(2, b"eth7"), (8, struct.pack("<Q", 25 * 10**9))])
    data += block("<", 5, bytes(12), [(5, struct.pack("<Q", 4)), (7, struct.pack("<Q", 3))])
    result = analyze(write("ng", data), *POLICY)
    assert (result["pauses"][0]["port"], result["pauses"][0]["paused_ns"]) == ("eth7", 20480)
    assert result["input"]["missed"] == 7 and "capture-missed" in findings(result)


@pytest.mark.parametrize("arguments", [
    ("incast", "--duration", "1ms"), ("mixed-classes", "--duration", "300us"),
    ("cnp-flood", "--duration", "100us"), ("pause-storm", "--speed", "10G")])
def test_a_run_s_capture_gives_the_run_s_totals_and_pauses(arguments):
    live = run(*arguments, "--nic", "transparent", "--capture", "run.pcapng")
    result = analyze("run.pcapng", program=PROGRAM)
    shared = set(live["totals"]) & set(result["totals"])
    assert len(shared) == 13
    assert {key: result["totals"][key] for key in shared} == {
        key: live["totals"][key] for key in shared}
    assert sorted((row["port"], row["priority"], row["frames"], row["paused_ns"])
                  for row in result["pauses"]) == sorted(
        (row["port"], row["priority"], row["frames"], row["paused_ns"]) for row in live["pauses"])
    assert warnings(result) <= {"loss"} and result["totals"]["copies"] == 0


def test_a_run_s_own_capture_shows_its_loss_and_its_storm():
    live = run(profile("from: [a, b], to: c, dscp: 0, qps: 2",
                       "from: d, to: c, op: read, mtu: 1024, dscp: 0, message: [100, 3000, 65536],"
                       " rate: 1%", duration="300us"),
               "--capture", "lossy.pcapng", "--snaplen", 128)
    result = analyze("lossy.pcapng")
    missing = sum(connection["directions"][0]["missing"] for connection in result["connections"]
                  if "write" in connection["directions"][0]["operations"])
    lost = live["flows"][0]["lost"] + live["flows"][1]["lost"]
    assert 0.9 * lost < missing <= lost and warnings(result) == {"loss"}
    assert result["totals"]["retransmitted"] == 0
    run("pause-storm", "--nic", "transparent", "--capture", "storm.pcapng", "--snaplen", 128)
    assert "pause-storm" in warnings(analyze("storm.pcapng", program=PROGRAM))


@pytest.mark.parametrize("form", ["big-endian", "sections", "gzip"])
def test_a_file_that_is_cut_short_gives_the_result_so_far(form):
    data = Path(FORMS[form]()).read_bytes()
    result = analyze(write("cut", data[:-41]))
    assert 20 < result["totals"]["frames"] < 35 and result["totals"]["naks"] == 1
    assert "file-cut-short" in warnings(result)


@pytest.mark.parametrize("content, words", [
    (b"", "is empty"),
    (b"No.  Time  Source\n1  0.0  192.0.2.1\n", "it is ASCII text"),
    (gzip.compress(b"%PDF-1.4\n" + bytes(99)), "PDF"),
    (b"\xfd7zXZ\0" + bytes(40), "unpack it first"),
    (pcap_bytes([])[:10], "ends within its pcap header"),
    (pcap_bytes(RECORDS, link_type=247), "native InfiniBand"),
    (pcap_bytes(RECORDS, link_type=105), "802.11"),
    (section(RECORDS, interfaces=((189, 6),)), "USB"),
], ids=range(8))
def test_what_is_no_capture_of_ethernet_is_named(content, words):
    assert words in refused(write("file", content))


def test_bad_options_are_refused():
    capture = pcap(RECORDS)
    assert "needs a CAPTURE" in refused()
    assert "No such file" in refused(capture, "absent.pcap")
    assert "Is a directory" in refused(".")
    assert "not Wireshark's" in refused(capture, "--filter", "ip.src==192.0.2.1")
    assert "not before" in refused(capture, "--from", "2s", "--to", "1s")
    assert "neither a time nor a date" in refused(capture, "--from", "12:00")
    assert "go together" in refused("--upstream", capture)
    assert "twice" in refused("--upstream", capture, "--downstream", "-")


def test_an_interface_of_another_link_type_is_left_out_and_named():
    result = analyze(write("ng", section(RECORDS[:4], interfaces=((189, 6), (1, 6)))))
    assert (result["totals"]["frames"], result["totals"]["roce"]) == (4, 2)
    assert "link-type" in findings(result)


@pytest.mark.parametrize("form", ["big-endian", "sections", "mirrored VXLAN", "cooked v2", "zstd"])
def test_damage_anywhere_ends_in_a_result_or_a_message(form):
    data, draw = Path(FORMS[form]()).read_bytes(), random.Random(form)
    for _ in range(12):
        damaged = bytearray(data)
        for _ in range(draw.choice((1, 5, 60))):
            damaged[draw.randrange(len(data))] = draw.choice((0, 0xff, draw.randrange(256)))
        finished = invoke("analyze", "--upstream", write("damaged", bytes(damaged)),
                          "--downstream", write("whole", data), program=SANITIZED_PROGRAM)
        assert finished.returncode in (0, 2), finished.stderr


def test_ten_times_the_frames_take_no_more_memory():
    run(profile("qps: 500, message: 64, frames: 400000, rate: max", duration="10ms"),
        "--capture", "long.pcap")
    peaks = []
    for frames in (40_000, 400_000):
        with open("long.pcap", "rb") as whole:
            write("part.pcap", whole.read(24 + frames * (16 + 138)))
        report = subprocess.run(["/usr/bin/time", "-f", "%M", PROGRAM, "analyze", "part.pcap"],
                                capture_output=True, text=True, check=True)
        assert f"{frames:,} RoCEv2" in report.stdout
        peaks.append(int(report.stderr))
    assert peaks[1] < 1.05 * peaks[0]
