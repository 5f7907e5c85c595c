"""Two vantage points, with a device between them that the test plays."""

import random

import pytest

from captures import A, A6, B, B6, C, CE, MS, SEQUENCE_NAK, US, Talk, analyze, pcap, warnings
from harness import POLICY, findings, tshark

DELAY_NS = 700


def beyond(records, offset_ns=0, change=lambda place, data: data):
    """The requester's frames come there later, and the responder's were there earlier."""
    moved = [(time_ns + offset_ns + (DELAY_NS if data[11] != 2 else -DELAY_NS), change(place, data))
             for place, (time_ns, data) in enumerate(records)]
    return sorted((record for record in moved if record[1]), key=lambda record: record[0])


def compare(near, far, *options):
    return analyze("--upstream", pcap(near, "near.pcap"), "--downstream", pcap(far, "far.pcap"),
                   *options)


def dropping(*places):
    return lambda place, data: None if place in places else data


@pytest.mark.parametrize("offset_ns, clocks", [(0, "shared"), (-3600_000 * MS, "aligned"),
                                               (37 * MS, "aligned")])
@pytest.mark.parametrize("ends", [(A, B), (A6, B6)], ids=["v4", "v6"])
def test_a_drop_is_found_whatever_the_clocks(offset_ns, clocks, ends):
    near = Talk(*ends).go_back().records
    result = compare(near, beyond(near, offset_ns, dropping(6)), *POLICY)
    between, finding = result["between"], result["findings"][0]
    assert (between["dropped"], between["matched"]) == (1, len(near) - 1)
    assert (between["clocks"], between["clock_offset_ns"]) == (clocks, offset_ns)
    assert between["delay_ns"]["min"] == between["delay_ns"]["max"] == DELAY_NS
    assert (finding["id"], finding["severity"], finding["file"]) == (
        "device-dropped", "error", "near.pcap")
    assert tshark("near.pcap", "infiniband.bth.psn", where=finding["filter"]) == [("103",)]
    assert finding["frame"] == 7


def with_tos(tos, *places):
    return lambda place, data: data[:15] + bytes([tos]) + data[16:] if place in places else data


@pytest.mark.parametrize("change, key, name", [
    (with_tos(CE, 4, 8), "marked", "device-marked"),
    (with_tos(2, 4, 8), "dscp_rewritten", "device-rewrote"),
    (with_tos(104, 4, 8), "ecn_changed", "device-rewrote"),
    (lambda place, data: data[:70] + b"y" + data[71:] if place in (4, 8) else data,
     "corrupted", "device-corrupted"),
])
def test_what_the_device_changed_is_shown_in_the_capture_after_it(change, key, name):
    near = Talk().exchange(range(12)).records
    result = compare(near, beyond(near, change=change))
    assert (result["between"][key], result["between"]["dropped"]) == (2, 0)
    finding, = (finding for finding in result["findings"] if finding["id"].startswith("device"))
    assert (finding["id"], finding["file"], finding["frame"]) == (name, "far.pcap", 5)
    shown = tshark("far.pcap", "frame.number", where=finding["filter"])
    assert shown == ([("5",)] if key == "corrupted" else [("5",), ("9",)])
    assert compare(near, beyond(near))["findings"] == []


def test_what_only_a_capture_missed_is_not_dropped():
    near = Talk().exchange(range(30)).records
    other_way = Talk(C, B).exchange(range(5)).records
    far = beyond(near, change=dropping(20, 24, 31))[6:-8]
    result = compare(sorted(near[:40] + near[41:] + other_way), far)
    between = result["between"]
    assert (between["dropped"], between["missed_by_capture"]) == (0, 4)
    assert between["not_compared"] == 6 + 8 + 10 and warnings(result) == set()


def test_a_black_hole_drops_to_the_end():
    talk = Talk().exchange(range(5))
    for _ in range(4):
        talk.send(5, after=70 * MS)
    result = compare(talk.records, beyond(talk.records[:10]))
    assert result["between"]["dropped"] == 4 and "stalled" in findings(result)


def test_a_capture_that_misses_frames_proves_only_the_drop_that_was_made_good():
    near = Talk().exchange(range(40, 100)).go_back().exchange(range(108, 130)).send(130).records
    between = compare(near, beyond(near, change=dropping(10, 31, 50, 70, 126, 127)))["between"]
    assert (between["dropped"], between["paths"][0]["dropped_frames"]) == (1, [127])


def test_unrelated_captures_are_said_to_be_so():
    result = compare(Talk().exchange(range(5)), Talk(C, B).exchange(range(5)))
    assert warnings(result) == {"not-compared"} and result["between"]["dropped"] == 0


@pytest.mark.parametrize("seed", range(4))
def test_random_drops_of_go_back_n_are_counted_exactly(seed):
    """A sender with a window of six, and a receiver that NAKs once, in lock step."""
    draw, talk, lost = random.Random(seed), Talk(*((A, B), (A6, B6))[seed % 2]), []
    expected, resent = 0, 0
    talk.exchange([-1])
    while expected < 150:
        window, first_lost = range(expected, expected + 6), None
        for psn in window:
            if psn != window[-1] and draw.random() < 0.06:
                lost.append(len(talk.records))
                first_lost = psn if first_lost is None else first_lost
            talk.send(psn)
        expected = window[-1] + 1 if first_lost is None else first_lost
        resent += window[-1] + 1 - expected
        talk.answer(*((window[-1],) if first_lost is None else (first_lost, SEQUENCE_NAK)),
                    after=5 * US)
    far = beyond(talk.records, draw.randrange(10**12), dropping(*lost))
    result = compare(talk.records, far)
    assert (result["between"]["dropped"], result["between"]["missed_by_capture"]) == (len(lost), 0)
    assert result["totals"]["retransmitted"] == resent
    beyond_the_loss = analyze("far.pcap")["connections"][0]["directions"][0]
    assert (beyond_the_loss["messages"], beyond_the_loss["missing"]) == ({"send": expected + 1}, 0)
