"""What goes on the wire, as tshark and Scapy read it."""

import subprocess
import zlib
from collections import Counter

import pytest
from scapy.contrib.roce import BTH
from scapy.layers.l2 import Ether
from scapy.utils import RawPcapReader

from harness import changed_policy, invoke, profile, refusal, run, total, tshark, write_testbed

BTH_FIELDS = ("infiniband.bth.opcode", "infiniband.bth.padcnt", "frame.len")
EVERY_KIND = [f"op: {op}, message: [18, 257, 3000, 9001], mtu: 1024, qps: 5, frames: 60"
              for op in ("write", "write-imm", "send", "send-imm", "read", "cnp", "udp")]
EVERY_KIND += ["message: [0, 1, 2, 3, 17, 4097], frames: 60"]


def capture(*flows, name="out.pcapng", options=(), **keys):
    run(profile(*flows, **keys), "--capture", name, *options)
    return name


@pytest.mark.parametrize("keys, frames", [
    ("op: write, message: 0", [(10, 0, 74)]),
    ("op: send, message: 0", [(4, 0, 60)]),
    ("op: send, message: 5", [(4, 3, 66)]),
    ("op: write, message: 4096", [(10, 0, 4170)]),
    ("op: write, message: 4097", [(6, 0, 4170), (8, 3, 62)]),
    ("op: send, message: 2500, mtu: 1024", [(0, 0, 1082), (1, 0, 1082), (2, 0, 510)]),
    ("op: write-imm, message: 700, mtu: 256", [(6, 0, 330), (7, 0, 314), (9, 0, 250)]),
    ("op: send-imm, message: 30, ip: v6, vlan: 5", [(5, 2, 118)]),
    ("op: cnp", [(129, 0, 74)]),
])
def test_messages_have_the_right_opcodes_pads_and_lengths(keys, frames):
    rows = tshark(capture(f"{keys}, frames: {2 * len(frames)}"), *BTH_FIELDS)
    assert [tuple(map(int, row)) for row in rows] == frames * 2


@pytest.mark.parametrize("op, psn_step", [("write", 1), ("read", 3)])
def test_qps_take_turns_each_with_its_own_port_and_psns(op, psn_step):
    rows = tshark(capture(f"op: {op}, qps: 50, message: 10000, frames: 300"), "udp.srcport",
                  "infiniband.bth.destqp", "infiniband.bth.psn", "infiniband.reth.dmalen")
    assert len({row[0] for row in rows}) == len({row[1] for row in rows}) == 50
    assert all(49152 <= int(row[0]) for row in rows)
    assert {row[3] for row in rows} - {""} == {"10000"}
    for earlier, later in zip(rows, rows[50:]):
        assert earlier[:2] == later[:2]
        assert int(later[2]) == (int(earlier[2]) + psn_step) % 2**24


def test_a_message_of_2_gib_states_its_length():
    rows = tshark(capture("message: 2GiB, frames: 2"), BTH_FIELDS[0], "infiniband.reth.dmalen")
    assert rows == [("6", "2147483648"), ("7", "")]


@pytest.mark.parametrize("keys, marks", [
    ("dscp: AF31", ("26", "2", "", "", "", "")),
    ("tos: 107, ecn: ect1", ("26", "1", "", "", "", "")),
    ("class: cnp, ecn: not-ect, vlan: 100", ("48", "0", "", "", "100", "7")),
    ("ip: v6, dscp: 0x2e, ecn: ce, vlan: 4094, pcp: 5", ("", "", "46", "3", "4094", "5")),
])
def test_marks_are_sent_as_asked(keys, marks):
    assert tshark(capture(f"{keys}, frames: 1"), "ip.dsfield.dscp", "ip.dsfield.ecn",
                  "ipv6.tclass.dscp", "ipv6.tclass.ecn", "vlan.id", "vlan.priority") == [marks]


@pytest.mark.parametrize("keys", ["", ", ip: v6, vlan: 3"])
def test_tshark_finds_nothing_wrong_with_any_kind_of_frame(keys):
    name = capture(*(flow + keys for flow in EVERY_KIND))
    assert len(tshark(name, "frame.number", where="infiniband.bth")) == 60 * 7
    assert len(tshark(name, "frame.number", where="udp.checksum.status == 1")) == 60
    assert tshark(name, "frame.number", "_ws.expert.message",
                  where='_ws.malformed || _ws.expert.severity >= "error"'
                        ' && !(ipv6 && udp.port == 4791)') == []


@pytest.mark.parametrize("keys", ["", ", vlan: 3"])
def test_scapy_computes_the_same_icrc_and_checksums_after_marking(keys):
    switch = changed_policy(("kmin: 150KiB, kmax: 3000KiB, pmax: 7%", "kmin: 0, kmax: 0"),
                            ("lossless: true", "rewrite_dscp: 9"))
    name = capture(*(flow + keys for flow in EVERY_KIND), name="out.pcap",
                   options=("--switch", switch))
    roce = 0
    for data, _ in RawPcapReader(name):
        packet = Ether(data)
        assert packet["IP"].tos == 9 << 2 | 3
        packet["IP"].chksum = None
        if BTH in packet and packet["IP"].len >= 46:  # Scapy takes Ethernet's padding for the ICRC
            packet[BTH].icrc = None
            roce += 1
        assert bytes(packet) == data
    assert roce >= 60 * 7 - 20


def test_ipv6_icrcs_match_zlib():
    """Debian's Scapy has no ICRC for IPv6."""
    name = capture(*(flow + ", ip: v6" for flow in EVERY_KIND if "udp" not in flow), name="o.pcap")
    frames = [data for data, _ in RawPcapReader(name)]
    assert len(frames) == 60 * 7
    for data in frames:
        covered = bytearray(data[14:-4])
        covered[0] |= 0x0f
        for offset in (1, 2, 3, 7, 46, 47, 52):
            covered[offset] = 0xff
        assert zlib.crc32(b"\xff" * 8 + covered).to_bytes(4, "little") == data[-4:]


def test_pause_frames_decode_and_end_with_a_release():
    path = profile("frames: 1", duration="100ms", extra="""pauses:
        - {from: a, priorities: [1, 3-4], quanta: 1000, interval: 1s, duration: 50ms}
        - {from: a, priorities: global, quanta: 77, interval: 1s, start: 25ms}""")
    run(path, "--testbed", write_testbed('device: "net_pcap0,tx_pcap=sent.pcap"',
                                         'device: "net_null0,no-rx=1"'))
    assert tshark("sent.pcap", "eth.dst", "macc.cbfc.enbv", "macc.cbfc.pause_time.c3",
                  "macc.cbfc.pause_time.c2", "macc.pause_time", where="macc") == [
        ("01:80:c2:00:00:01", "0x001a", "1000", "0", ""), ("01:80:c2:00:00:01", "", "", "", "77"),
        ("01:80:c2:00:00:01", "0x001a", "0", "0", ""), ("01:80:c2:00:00:01", "", "", "", "0")]


def test_a_pcapng_capture_has_each_port_and_agrees_with_the_result():
    result = run("incast", "--duration", "300us", "--nic", "transparent", "--capture", "out.pcapng",
                 "--snaplen", 128)
    rows = tshark("out.pcapng", "frame.interface_name", "ip.dsfield.ecn", "frame.time_epoch",
                  "frame.cap_len", "frame.len")
    assert Counter(row[0] for row in rows) == {port["name"]: port["frames"]
                                               for port in result["ports"]}
    assert sum(row[1] == "3" for row in rows) == total(result, "ce") > 0
    assert {row[3:] for row in rows} == {("128", "4170"), ("128", "4154"), ("60", "60")}
    times_ns = [round(float(row[2]) * 1e9) for row in rows]
    assert times_ns == sorted(times_ns)
    data_times = [time for time, row in zip(times_ns, rows) if row[0] == "d"]
    gaps_ns = {later - earlier for earlier, later in zip(data_times, data_times[1:])}
    assert gaps_ns <= {82, 83, 84, 85}
    assert result["capture"] == {"path": "out.pcapng", "frames": len(rows), "missed": 0}


def test_a_name_in_pcap_gives_classic_pcap_in_nanoseconds():
    info = subprocess.check_output(["capinfos", "-tcM", capture("frames: 9", name="o.pcap")],
                                   text=True)
    assert info.split()[5:] == ["nsecpcap", "Number", "of", "packets:", "9"]


def test_a_full_disk_is_an_error_after_the_report():
    assert "No space left" in refusal(profile(""), "--capture", "/dev/full")
    finished = invoke("run", profile("", duration="10ms"), "--capture", "out.pcapng",
                      prefix=["prlimit", "--fsize=200000000"])
    assert finished.returncode == 2
    assert "is incomplete" in finished.stderr and "goodput" in finished.stdout
