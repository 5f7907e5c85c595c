"""Latency and scheduled sending, held against the true times that the fake mlx5 logs."""

import os
import statistics

import pytest

from fake_host import ADDRESSES, CONNECTX_5, CONNECTX_6_DX, HEALTHY, PACED, FakeHost
from harness import profile, total

WIRE_NS = HEALTHY["latency_ns"]
STEADY = "frame: 126, rate: 5000pps, record: 2000"
SINGLES = "frame: 126, burst: 1, every: 500us, record: 2000"

# Of two lcores, one that loses its CPU with the fake's lock in hand would make the other late.
ONE_LCORE = ("--lcores", max(os.sched_getaffinity(0)))

# A slow reading that latches at one end makes the clock's error real, and larger than the time
# that software takes between writing a frame's tag and handing it over, which the fake cannot see.
SLOW_READING = dict(clock_read_ns=20_000)


def run_logged(flow, b=(), devices=ADDRESSES, **settings):
    host = FakeHost(b={"logs_frames": 1, **dict(b)}, **settings)
    result = host.run(profile(flow, duration="200ms"), *ONE_LCORE, devices=devices)
    frames, records = host.events("frame"), result["flows"][0]["records"]
    assert len(frames) == len(records) > 20
    return result, [(record["latency_ns"], frame) for record, frame in zip(records, frames)]


def excesses_ns(pairs):
    """Each is the clock's error, plus that frame's time in software."""
    return [latency_ns - (frame["arrived_ns"] - frame["handed_ns"]) for latency_ns, frame in pairs]


@pytest.mark.parametrize("card, hz", [
    (dict(device_id=CONNECTX_5, clock_khz=156_250, clock_latch_percent=0), 156.25e6),
    (dict(real_time=1, clock_latch_percent=100), 1e9),
], ids=["ticks-latched-early", "real-time-latched-late"])
def test_latency_between_unrelated_drifting_clocks_is_within_the_stated_error(card, hz):
    """Unfollowed, the drift alone would add 200 us."""
    result, pairs = run_logged(STEADY, b={**card, **SLOW_READING, "clock_drift_ppb": 1_000_000})
    error_ns, receiver = result["flows"][0]["latency_error_ns"], result["ports"][1]
    assert receiver["time_source"] == "nic"
    assert receiver["clock_hz"] == pytest.approx(hz * 1.001, rel=error_ns / 5e6)
    assert error_ns < 100_000
    excesses = excesses_ns(pairs)
    assert min(excesses) >= -error_ns
    for part in (excesses[:len(excesses) // 4], excesses[-len(excesses) // 4:]):
        assert statistics.quantiles(part)[0] <= error_ns


def test_a_clock_that_is_stepped_in_the_run_widens_the_stated_error():
    """As phc2sys or ptp4l would step it."""
    result, pairs = run_logged(STEADY, b=dict(real_time=1, clock_step_at_ns=53_000_000,
                                              clock_step_ticks=-30_000))
    assert min(excesses_ns(pairs)) >= -result["flows"][0]["latency_error_ns"]


def test_a_clock_that_can_no_longer_be_read_widens_the_stated_error():
    """The last rate is known to 20 us in 10 ms or so, and is then used for far longer."""
    result, _ = run_logged(STEADY, b=dict(SLOW_READING, clock_fails_at_ns=1))
    assert result["flows"][0]["latency_error_ns"] > 4 * SLOW_READING["clock_read_ns"]


@pytest.mark.parametrize("card", [
    dict(real_time=1, clock_reads="raw"),
    dict(clock_reads="nothing"),
], ids=["other-scale", "unreadable"])
def test_stamps_that_the_clock_cannot_vouch_for_give_way_to_the_tsc(card):
    result, pairs = run_logged(SINGLES, **card)
    assert [(port["time_source"], port["scheduled_sending"]) for port in result["ports"]] == [
        ("tsc", False)] * 2
    assert statistics.median(excesses_ns(pairs)) <= result["flows"][0]["latency_error_ns"]
    assert min(excesses_ns(pairs)) >= -result["flows"][0]["latency_error_ns"]


def test_a_port_that_hears_nothing_before_the_load_does_not_trust_its_clock():
    """Its waits would be on the wrong scale, and could hold a frame for seconds."""
    host = FakeHost(a=dict(real_time=1, clock_reads="raw", hears_nothing=1))
    result = host.run(profile(SINGLES, duration="100ms"))
    assert not result["ports"][0]["scheduled_sending"]
    assert total(result, "received") == total(result, "sent") > 0


def test_a_real_time_clock_needs_no_frame_to_prove_it():
    result = FakeHost(a=dict(real_time=1, hears_nothing=1)).run(profile(SINGLES, duration="100ms"))
    assert result["ports"][0]["scheduled_sending"]


def scheduled(pairs):
    """A frame that a late lcore handed over after its time went at once."""
    kept = [latency_ns for latency_ns, frame in pairs
            if frame["left_ns"] - frame["handed_ns"] > 20_000]
    assert len(kept) > 10
    return kept


@pytest.mark.parametrize("card", [dict(device_id=CONNECTX_6_DX, real_time=1, devices=PACED),
                                  dict(real_time=1)], ids=["tx_pp", "wait-on-time"])
def test_bursts_leave_at_their_time_on_the_cards_clock(card):
    """The tag holds the planned time, so the latency is the wire's if the frame left then."""
    result, pairs = run_logged(SINGLES, **card)
    error_ns = sum(port["clock_error_ns"] for port in result["ports"])
    assert error_ns < WIRE_NS
    assert abs(statistics.median(scheduled(pairs)) - WIRE_NS) <= error_ns


def test_the_stated_error_of_a_scheduled_flow_covers_the_senders_clock_too():
    result, pairs = run_logged(SINGLES, a={**SLOW_READING, "clock_latch_percent": 100})
    error_ns = result["flows"][0]["latency_error_ns"]
    assert abs(statistics.median(scheduled(pairs)) - WIRE_NS) <= error_ns


def test_scheduled_pauses_are_evenly_spaced_and_counted_by_the_peers_nic():
    host = FakeHost(speed_mbps=100_000)
    result = host.run(profile(
        "frame: 126, rate: 5000pps", duration="150ms",
        extra="pauses: {from: b, priorities: [3, 5], start: 10ms, duration: 100ms}"), *ONE_LCORE)
    pauses = host.events("pause")
    gaps_ns = [later["left_ns"] - earlier["left_ns"] for earlier, later in zip(pauses, pauses[1:])]
    assert statistics.median(gaps_ns) == pytest.approx(65535 * 512 / 100 / 4, rel=0.01)
    assert statistics.median(pause["left_ns"] - pause["handed_ns"] for pause in pauses) > 20_000
    assert pauses[-1]["quanta"] == 0

    (row,) = result["pauses"]
    assert (row["port"], row["priority"], row["source"]) == ("a", 3, "counters")
    assert row["frames"] == len(pauses) == result["pauses_sent"][0]["frames"]
    held_ns = sum(min(gap_ns, 65535 * 512 / 100) for gap_ns in gaps_ns)
    assert row["paused_ns"] == pytest.approx(held_ns, rel=0.001)
    assert result["ports"][0]["pause_visible"] == [3]
    assert result["ports"][0]["counters"]["rx_prio5_pause"] is None
    assert total(result, "lost") == 0
