"""Each finding has a capture that raises it and a like one that does not. tshark tries filters."""

import random
import struct

import pytest

from captures import (A, A6, ACCESS_NAK, B, B6, C, CE, ECT, MS, NOT_READY, READ, SEQUENCE_NAK,
                      SWITCH_MAC, US, Talk, analyze, changed, in_vxlan, mac_of, pcap, pfc, reth,
                      warnings)
from harness import POLICY, findings, invoke, tshark

SPEED = ("--speed", "100G")
BIG = b"x" * 4096


def healthy(**keys):
    return Talk(**keys).exchange(range(100, 112))


def timeout(is_resent):
    talk = healthy().send(112)
    return (talk.send(112, after=70 * MS) if is_resent else talk).answer(112)


def read(skipped):
    talk = Talk().send(10, READ, body=reth(1024)).respond(10, 13, skipped)
    return talk.send(11, READ, body=reth(768)).respond(11, 13) if skipped else talk


def marked(cnp_tos):
    talk = healthy().exchange([112], tos=CE)
    return (talk if cnp_tos is None else talk.cnp(cnp_tos)).exchange(range(113, 120))


def paused(priority=3, count=1, releases=False):
    talk = healthy()
    for _ in range(count):
        talk.add(pfc(priority), after=150 * US)
        if releases:
            talk.add(pfc(priority, 0), after=10 * US)
    return talk


def sending_in_pause(after):
    return healthy().add(pfc(3, source=mac_of(B))).exchange([112], after=after).exchange(
        range(113, 120))


def retried(answers):
    talk = healthy()
    for _ in range(5):
        talk.send(112, after=70 * MS)
        if answers:
            talk.answer(112, NOT_READY if answers == "not yet" else 0x1f)
            break
    return talk


def bursting(spacing_ns):
    talk = Talk()
    for psn in range(60):
        talk.send(psn, body=BIG, after=spacing_ns if 20 <= psn < 50 else MS)
    return talk.answer(59)


def slowing(later_spacing_ns):
    talk = Talk().exchange([0])
    for psn in range(1, 120):
        talk.send(psn, after=5 * US if psn < 40 else later_spacing_ns, tos=CE if psn >= 30 else ECT)
        if psn >= 30 and psn % 5 == 0:
            talk.cnp(after=0)
    return talk.answer(119)


def damaged(talk, place, offset=70):
    time_ns, data = talk.records[place]
    talk.records[place] = (time_ns, data[:offset] + bytes([data[offset] ^ 1]) + data[offset + 1:])
    return talk


def without(talk, *places):
    return [record for place, record in enumerate(talk.records) if place not in places]


def twice(talk):
    return [(time_ns + lag_ns, data) for time_ns, data in talk.records for lag_ns in (0, 300)]


def lldp(pfc_priorities):
    values = ((1, b"\x07leaf"), (2, b"\x05eth1"), (3, b"\0\x78"),
              (127, b"\x00\x80\xc2\x0b\x08" + bytes([pfc_priorities])), (0, b""))
    return bytes.fromhex("0180c200000e" + SWITCH_MAC.replace(":", "") + "88cc") + b"".join(
        struct.pack(">H", kind << 9 | len(value)) + value for kind, value in values)


def marked_for_long(has_cnps):
    talk = marked(194)
    for psn in range(120, 150):
        talk.send(psn, tos=CE, after=MS).answer(psn)
        if has_cnps:
            talk.cnp()
    return talk


def half_a_read(skipped):
    return Talk().send(10, READ, body=reth(1024)).respond(10, 13, skipped).add(lldp(8), 900 * MS)


def never_ready(tries):
    talk = healthy()
    for _ in range(tries):
        talk.send(112, after=10 * MS).answer(112, NOT_READY)
    return talk


def throttled(percent):
    talk = healthy()
    for _ in range(100):
        talk.add(pfc(3), (100 - percent) * US).add(pfc(3, 0), percent * US)
    return talk


def out_of_order():
    return healthy().send(113).send(112).answer(113)


# The finding and its severity, what raises it, what does not, and options.
CASES = {
    "after a NAK": ("loss", "warning", lambda: Talk().go_back(), healthy),
    "over IPv6": ("loss", "warning", lambda: Talk(A6, B6).go_back(),
                  lambda: healthy(requester=A6, responder=B6)),
    "across the wrap": ("loss", "warning", lambda: Talk().go_back(2**24 - 4),
                        lambda: Talk().exchange(range(2**24 - 4, 2**24 + 4))),
    "after a timeout": ("loss", "warning", lambda: timeout(True), lambda: timeout(False)),
    "of a READ": ("loss", "warning", lambda: read([11]), lambda: read([])),
    "by the policy": ("lossless-loss", "error", lambda: Talk().go_back(), healthy, *POLICY),
    "by PFC": ("lossless-loss", "error", lambda: Talk().add(pfc(3)).go_back(),
               lambda: Talk().add(pfc(3)).exchange(range(9)), *SPEED),
    "asymmetric": ("dscp-asymmetric", "warning", lambda: Talk().exchange(range(9), answer_tos=2),
                   healthy),
    "lossy class": ("dscp-policy", "warning", lambda: Talk().exchange(range(9), 42, tos=42),
                    healthy, *POLICY),
    "new DSCP": ("dscp-changed", "warning", lambda: healthy().exchange(range(112, 120), tos=2),
                 healthy),
    "one QP's CNPs stop": ("ce-without-cnp", "warning", lambda: marked_for_long(False),
                           lambda: marked_for_long(True)),
    "READ stops": ("stalled", "warning", lambda: half_a_read([12, 13]), lambda: half_a_read([])),
    "never ready": ("stalled", "warning", lambda: never_ready(30), lambda: never_ready(3)),
    "mostly paused": ("back-pressure", "note", lambda: throttled(90),
                      lambda: throttled(30), *SPEED),
    "outer DSCP": ("vxlan-dscp", "warning", lambda: changed(healthy(), lambda d: in_vxlan(d, 2)),
                   lambda: changed(healthy(), in_vxlan)),
    "outer ECN": ("vxlan-ecn", "warning", lambda: changed(healthy(), lambda d: in_vxlan(d, 104)),
                  lambda: changed(healthy(), in_vxlan)),
    "Not-ECT": ("not-ect", "warning", lambda: Talk().exchange(range(9), tos=104), healthy, *POLICY),
    "born CE": ("ce-from-source", "warning", lambda: Talk().exchange(range(9), tos=CE),
                lambda: marked(194)),
    "no CNP": ("ce-without-cnp", "warning", lambda: marked(None), lambda: marked(194)),
    "CNP with data": ("cnp-class", "warning", lambda: marked(ECT), lambda: marked(194)),
    "CNP by policy": ("cnp-class", "warning", lambda: marked(186), lambda: marked(194), *POLICY),
    "no slowing": ("cnp-ignored", "note", lambda: slowing(5 * US), lambda: slowing(10 * US)),
    "storm": ("pause-storm", "warning", lambda: paused(count=100),
              lambda: paused(count=100, releases=True), *SPEED),
    "long storm": ("pause-storm", "error", lambda: paused(count=700),
                   lambda: paused(count=9), *SPEED),
    "priority": ("pause-priority", "warning", lambda: paused(0), paused, *POLICY),
    "802.3x": ("pause-priority", "warning", lambda: paused(None), paused, *POLICY),
    "against DCBX": ("pause-priority", "warning", lambda: paused().add(lldp(0x10)),
                     lambda: paused().add(lldp(0x08)), *SPEED),
    "DCBX": ("dcbx-mismatch", "warning", lambda: healthy().add(lldp(0x10)),
             lambda: healthy().add(lldp(0x08)), *POLICY),
    "deaf": ("pause-ignored", "warning", lambda: sending_in_pause(US),
             lambda: sending_in_pause(340 * US), *SPEED),
    "no speed": ("speed-unknown", "note", paused, healthy),
    "retries": ("stalled", "warning", lambda: retried(False), lambda: retried(True)),
    "silence": ("stalled", "warning", lambda: healthy().send(112).send(113).add(lldp(8), 900 * MS),
                lambda: healthy().add(lldp(8), after=900 * MS)),
    "slow answer": ("stalled", "warning", lambda: healthy().send(112).answer(112, after=900 * MS),
                    lambda: healthy().exchange([112], after=900 * MS)),
    "refusal": ("nak-fatal", "error", lambda: healthy().send(112).answer(112, ACCESS_NAK), healthy),
    "no buffer": ("receiver-not-ready", "note",
                  lambda: retried("not yet").exchange([112], after=MS), healthy),
    "burst": ("microburst", "note", lambda: bursting(340), lambda: bursting(100 * US), *SPEED),
    "ICRC": ("icrc-bad", "warning", lambda: damaged(healthy(), 4), healthy),
    "ICRC and NAK": ("icrc-bad", "error", lambda: damaged(Talk().go_back(), 6), healthy),
    "gaps": ("capture-gaps", "note", lambda: without(healthy(), 4, 5, 10), healthy),
    "twice": ("capture-duplicates", "note", lambda: twice(healthy()), healthy),
    "twice, unnumbered": ("capture-duplicates", "note",
                          lambda: twice(healthy(requester=A6, responder=B6)), healthy),
    "new port": ("capture-rewrote", "note",
                 lambda: changed(healthy(), lambda d: d[:34] + b"\x12\xb7" + d[36:]), healthy),
    "anonymous": ("capture-rewrote", "note",
                  lambda: changed(healthy(), lambda d: d[:26] + b"\xc6\x12" + d[28:30] + b"\xc6\x12"
                                  + d[32:]), healthy),
    "cut": ("capture-truncated", "note", lambda: changed(healthy(), lambda d: d[:80]), healthy),
    "order": ("reordered", "note", out_of_order, healthy),
    "malformed": ("malformed", "note", lambda: damaged(healthy(), 22, 38).records[:23], healthy),
}


@pytest.mark.parametrize("case", CASES)
def test_a_finding_is_raised_only_by_its_fault_and_its_filter_shows_it(case):
    name, severity, raising, alike, *options = CASES[case]
    capture = pcap(raising())
    result = analyze(capture, *options)
    finding = next(finding for finding in result["findings"] if finding["id"] == name)
    assert finding["severity"] == severity
    assert severity != "note" or warnings(result) == set()
    shown = dict(tshark(capture, "frame.number", "frame.time_relative", where=finding["filter"]))
    assert float(shown[str(finding["frame"])]) * 1e9 == pytest.approx(finding["time_ns"], abs=1)

    calm = analyze(pcap(alike()), *options)
    assert name not in findings(calm) and warnings(calm) == set()


def test_a_connection_s_figures_agree_with_arithmetic():
    out, back = analyze(pcap(Talk().go_back()))["connections"][0]["directions"]
    assert (out["from"], out["qp"], back["qp"], out["messages"]) == (A, 0x22, 0x11, {"send": 8})
    assert (out["payload_bytes"], out["naks"]["sequence"]) == (8 * 64, 1)
    assert out["retransmitted_after"]["nak"] == out["retransmitted"] == 3
    assert out["round_trip_ns"] == {"min": 4 * US, "mean": 4 * US, "max": 4 * US, "samples": 5}
    assert out["goodput_gbps"] == pytest.approx(7 * 64 * 8 / (39 * US))


def test_the_answer_to_cnps_is_the_rate_before_and_after():
    answer = analyze(pcap(slowing(10 * US)))["connections"][0]["directions"][0]["cnp_response"]
    wire_bits = 8 * (14 + 20 + 8 + 12 + 64 + 4 + 24)
    assert answer["before_gbps"] == pytest.approx(wire_bits / (5 * US))
    assert answer["lowest_gbps"] == pytest.approx(wire_bits / (10 * US))
    assert 50 * US <= answer["slowed_after_ns"] <= 200 * US


def test_pauses_are_timed_by_the_speed_that_is_known():
    capture = pcap(paused(count=5, releases=True).add(pfc(3, 1000), after=MS))
    row, = analyze(capture, *SPEED)["pauses"]
    assert (row["from"], row["priority"], row["frames"], row["episodes"]) == (SWITCH_MAC, 3, 11, 6)
    assert (row["paused_ns"], row["longest_ns"]) == (5 * 10 * US + 5120, 10 * US)
    assert analyze(capture, *POLICY)["pauses"][0]["paused_ns"] == 5 * 10 * US + 1280
    assert analyze(capture)["pauses"][0]["paused_ns"] is None


def test_copies_do_not_hide_or_double_a_resend():
    for talk in (Talk().go_back(), Talk(numbers_packets=False).go_back()):
        assert analyze(pcap(talk))["totals"]["retransmitted"] == 3
        totals = analyze(pcap(twice(talk)))["totals"]
        assert (totals["retransmitted"], totals["copies"]) == (3, len(talk.records))


def test_qps_that_all_start_at_psn_0_are_paired_by_their_ports():
    talks = [Talk(qps=(0x10 + qp, 0x90 - qp), port=50000 + qp) for qp in range(6)]
    for qp, talk in enumerate(talks):
        talk.send(0, after=qp * US).answer(0, after=(20 - 2 * qp) * US).exchange(range(1, 3 + qp))
    result = analyze(pcap(sorted(sum((talk.records for talk in talks), []))))
    assert [[way["qp"] for way in connection["directions"]] for connection in result["connections"]
            ] == [[0x90 - qp, 0x10 + qp] for qp in reversed(range(6))]
    assert result["findings"] == []


def test_a_first_answer_to_another_qp_in_step_is_put_right():
    one, other = (Talk(qps=(0x10 + qp, 0x20 + qp), port=50000 + qp) for qp in range(2))
    one.send(500).answer(500, after=2 * US).exchange(range(501, 520))
    other.answer(500, after=2 * US).exchange(range(501, 510))
    result = analyze(pcap(sorted(one.records + other.records) + [(900 * MS, lldp(8))]))
    assert [[way["qp"] for way in connection["directions"]]
            for connection in result["connections"]] == [[0x20, 0x10], [0x21, 0x11]]
    assert result["findings"] == []


def test_copies_are_known_among_many_qps_however_late_they_come():
    draw, records = random.Random(1), []
    psns = [draw.randrange(2**24 - 99) for _ in range(400)]
    template = healthy().records[0][1]
    for number in range(12000):
        qp = draw.randrange(len(psns))
        psns[qp] += 1
        data = (template[:18] + struct.pack(">H", number) + template[20:46]
                + struct.pack(">II", 0x100 + qp, psns[qp]))
        records += [(number * US, data), ((number + 300) * US, data[:22] + b"\x3f" + data[23:])]
    totals = analyze(pcap(sorted(records)))["totals"]
    assert (totals["copies"], totals["retransmitted"]) == (12000, 0)


def test_a_qp_that_is_used_again_is_no_loss():
    talk = healthy()
    talk.now_ns += 2000 * MS
    assert analyze(pcap(talk.exchange(range(2**24 - 90000, 2**24 - 89990))))["findings"] == []
    talk = healthy()
    talk.now_ns, talk.usual = 5000 * MS, dict(port=50001)
    assert analyze(pcap(talk.exchange(range(100, 112))))["findings"] == []


def test_the_most_congested_come_first_and_findings_can_fail_the_command():
    lossy = Talk(C, B).exchange(range(3)).send(4).answer(3, SEQUENCE_NAK).exchange([3, 4])
    capture = pcap(sorted(bursting(MS).records + lossy.records))
    result = analyze(capture, "--top", 1, "--fail-on", "warning", status=1)
    assert (result["connection_count"], result["verdict"]) == (2, None)
    assert [connection["directions"][0]["from"] for connection in result["connections"]] == [C]
    assert [host["address"] for host in result["hosts"]] == [C]
    text = invoke("analyze", capture, "--fail-on", "error")
    assert text.returncode == 0 and result["findings"][0]["filter"] in text.stdout
