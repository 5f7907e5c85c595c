"""Senders that slow down for CNPs, on the embedded fabric."""

import collections

import pytest
from pytest import approx

from harness import POLICY, ceiling_gbps, findings, profile, run, total, tshark


def incast(senders, keys, duration):
    return profile(f"from: [{', '.join('abcdefg'[:senders])}], to: z, {keys}", duration=duration)


def goodputs(result):
    return [flow["goodput_gbps"] for flow in result["flows"]]


def jain_index(shares):
    return sum(shares) ** 2 / (len(shares) * sum(share ** 2 for share in shares))


def paused_shares(result):
    return [pause["paused_ns"] / result["duration_ns"] for pause in result["pauses"]]


@pytest.mark.parametrize("senders, transport", [(3, "rc"), (5, "open"), (7, "rc")])
def test_an_incast_is_full_fair_and_seldom_paused(senders, transport):
    alone = run(incast(senders, f"transport: {transport}", "5ms"))
    assert paused_shares(alone) == approx([1 - 1 / senders] * senders, rel=0.05)

    result = run(incast(senders, f"transport: {transport}, cc: dcqcn", "100ms"), *POLICY)
    assert total(result, "lost") == result["model"]["dropped"] == 0
    assert sum(goodputs(result)) >= 370 and jain_index(goodputs(result)) >= 0.95
    assert max(paused_shares(result), default=0) <= min(paused_shares(alone)) / 10

    [bottleneck] = result["dcqcn"]
    assert (bottleneck["port"], bottleneck["senders"]) == ("z", senders)
    assert bottleneck["goodput_gbps"] == approx(sum(goodputs(result)), rel=0.005)
    assert bottleneck["fairness"] == approx(jain_index(goodputs(result)), abs=0.002)
    assert 0 < bottleneck["convergence_ns"] < 75e6
    assert 0 <= bottleneck["loop_delay_ns"]["p50"] <= bottleneck["loop_delay_ns"]["p99"] < 4000


def test_without_marks_nothing_slows_down():
    flow = run(profile("cc: dcqcn, transport: rc"))["flows"][0]
    assert flow["goodput_gbps"] == approx(ceiling_gbps(400, 2**20), rel=1e-3)
    assert flow["dcqcn"]["cnps_sent"] == flow["dcqcn"]["rate_cuts"] == 0


@pytest.mark.parametrize("keys", ["misbehave: {ignores_cnps: true}",
                                  "dcqcn: {roce_cc_prio_mask: 0}"])
def test_a_deaf_sender_takes_more_than_its_share(keys):
    path = profile("from: [a, b], to: z, cc: dcqcn", f"from: c, to: z, cc: dcqcn, {keys}",
                   duration="10ms")
    result = run(path, *POLICY)
    *polite, deaf = result["flows"]
    assert deaf["cnp"] > 0 == deaf["dcqcn"]["rate_cuts"] == total(result, "lost")
    assert deaf["goodput_gbps"] > 2 * sum(flow["goodput_gbps"] for flow in polite)


@pytest.mark.parametrize("keys", ["dcqcn: paper", "cc: dcqcn, op: read, transport: rc"])
def test_the_paper_s_preset_and_read_responses_slow_down_too(keys):
    flows = [f"from: {port}, to: z" if "read" not in keys else f"from: z, to: {port}"
             for port in "abc"]
    result = run(profile(*(f"{flow}, {keys}" for flow in flows), duration="20ms"), *POLICY)
    assert total(result, "lost") == 0 and max(paused_shares(result), default=0) < 0.067
    assert sum(goodputs(result)) > 300 and jain_index(goodputs(result)) > 0.85
    assert all(flow["dcqcn"]["lowest_rate_gbps"] < 400 / 3 for flow in result["flows"])


@pytest.mark.parametrize("knobs, gap_us, dscp", [
    ("preset: nvidia", 4, 48), ("preset: paper", 50, 48),
    ("MIN_TIME_BETWEEN_CNPS_P1: 20, np_cnp_dscp: 46", 20, 46),
])
def test_each_qp_gets_one_cnp_in_each_interval(knobs, gap_us, dscp):
    path = profile(f"qps: 2, ecn: ce, misbehave: {{deaf: true}}, dcqcn: {{{knobs}}}",
                   duration="1ms")
    flow = run(path, "--capture", "out.pcapng", "--filter", "less 100")["flows"][0]
    rows = tshark("out.pcapng", "infiniband.bth.destqp", "frame.time_relative", "ip.dsfield.dscp",
                  "frame.interface_name", where="infiniband.bth.opcode == 129")
    assert {row[2:] for row in rows} == {(str(dscp), "a")}
    assert len(rows) == flow["cnp"] == flow["dcqcn"]["cnps_sent"]
    times_us = collections.defaultdict(list)
    for qp, time_s, *_ in rows:
        times_us[qp].append(float(time_s) * 1e6)
    assert len(times_us) == 2
    for times in times_us.values():
        # A CNP waits for a marked frame of its QP, and then for the generator's turn.
        gaps = [later - earlier for earlier, later in zip(times, times[1:])]
        assert gap_us - 1.2 <= min(gaps) and max(gaps) <= gap_us + 1.2
        assert len(times) == approx(1000 / (gap_us + 0.1), abs=1, rel=0.03)


@pytest.mark.parametrize("keys, gbps", [
    ("dcqcn: {rpg_max_rate: 50000}", 50), ("qps: 3, dcqcn: {rpg_max_rate: 50G}", 150),
    ("ecn: ce, dcqcn: {rpg_min_rate: 40G}", 40), ("rate: 30G, dcqcn: {rpg_max_rate: 50G}", 30),
])
def test_the_bounds_of_a_qp_s_rate_hold_on_the_wire(keys, gbps):
    flow = run(profile(keys, duration="10ms"))["flows"][0]
    assert flow["sent_gbps"] == approx(gbps, rel=0.01)


def test_a_flow_that_cannot_be_marked_is_warned_of():
    assert "not-ect" in findings(run(profile("cc: dcqcn, ecn: not-ect", duration="100us")))


@pytest.mark.parametrize("qps, most_gbps, rate, wire_gbps", [
    (1, 30, "max", 30), (200, 1, "max", 200), (200, 1, "150G", 150), (50, 7, "100%", 350),
    (300, 2, "max", 400), (64, 5, "5Mpps", 5 * 1106 * 8 / 1000)])
def test_throttled_qps_keep_to_their_own_rate_the_flows_and_the_links(qps, most_gbps, rate,
                                                                      wire_gbps):
    result = run(profile(f"op: send, message: 64KiB, mtu: 1024, transport: rc, qps: {qps}, "
                         f"rate: {rate}, cc: dcqcn, dcqcn: {{rpg_max_rate: {most_gbps}G}}"))
    frames = wire_gbps * 2e6 / (8 * 1106)
    assert frames - 2 <= total(result, "sent") <= frames + 2 * qps + 50
