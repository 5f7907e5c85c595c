"""Generating, analysing and capturing, on DPDK's virtual devices."""

import tempfile
from collections.abc import Iterator
from functools import partial

from rig import LOOPED_PORT, NULL_PORT, Flow, Result, Rig, sends
from table import Row
from testpmd import testpmd_mpps

LONG_BYTES, MIDDLE_BYTES, SHORT_BYTES = 4154, 1082, 138
MPPS_OF_400G = 12
FRAMES_IN_CAPTURE_RING = (64 << 20) // 144


def total(result: Result, key: str) -> float:
    return float(sum(flow[key] for flow in result["flows"]))


def sent_mpps(rig: Rig, flows: list[Flow]) -> float:
    return total(rig.run_on(NULL_PORT, flows), "sent_mpps")


def unanswered(rig: Rig, qps: int, **keys: object) -> Flow:
    """A null port gives no ACKs, so these QPs must neither fill their windows nor time out."""
    return sends(LONG_BYTES, qps, message="4MiB", transport="rc", cc="dcqcn", **keys,
                 rc={"window": 1 << 20, "timeout": f"{rig.seconds + 0.6}s", "retries": 0})


def generating_rows(rig: Rig) -> Iterator[Row]:
    for frame_bytes in (SHORT_BYTES, MIDDLE_BYTES, LONG_BYTES):
        flows = [sends(frame_bytes)]
        rig.check_sample(flows)
        ours, theirs = rig.in_turn(partial(sent_mpps, rig, flows),
                                   partial(testpmd_mpps, rig, frame_bytes))
        yield Row(f"Generate {frame_bytes:,} B on 1,024 QPs", ours, "Mpps", "testpmd", theirs, 1)

    cases = {"65,536 QPs": sends(LONG_BYTES, 65536),
             "1,024 QPs with `rc` and `dcqcn`, unanswered": unanswered(rig, 1024),
             "65,536 such QPs": unanswered(rig, 65536),
             "1,024 such QPs, each throttled": unanswered(rig, 1024, dcqcn={"rpg_max_rate": "1G"})}
    for flow in cases.values():
        rig.check_sample([flow])
    plain, *others = rig.in_turn(*(partial(sent_mpps, rig, [flow])
                                   for flow in (sends(LONG_BYTES), *cases.values())))
    for name, ours in zip(cases, others):
        yield Row(f"Generate {LONG_BYTES:,} B on {name}", ours, "Mpps", "generator", plain, 0.5,
                  MPPS_OF_400G)


def loop(rig: Rig, flows: list[Flow], icrc: str, *options: object) -> Result:
    """One core sends the frames to itself. All must have been counted and timed."""
    result = rig.run_on(LOOPED_PORT, flows, "--icrc", icrc, *options)
    totals = result["totals"]
    if (any(row["lost"] or row["latency_ns"]["p99"] is None for row in result["flows"])
            or (icrc == "all" and totals["icrc_ok"] != totals["frames"])):
        raise SystemExit(f"the loop did not analyse all that it sent: {totals}")
    return result


def loop_rate(rig: Rig, flows: list[Flow], icrc: str, key: str = "sent_mpps") -> float:
    return total(loop(rig, flows, icrc), key)


def analysed_mpps(sent: float, looped: float) -> float:
    """From the time that a frame takes in the loop, less its time on a null port."""
    if looped >= sent:
        raise SystemExit("the machine is too noisy: a loop was faster than its generator alone")
    return 1 / (1 / looped - 1 / sent)


def analysing_rows(rig: Rig) -> Iterator[Row]:
    one_flow = [sends(MIDDLE_BYTES)]
    in_turn = [sends(MIDDLE_BYTES, 512, name=ecn, ecn=ecn, rate="50%") for ecn in ("ect0", "ce")]
    rig.check_sample(in_turn)
    plain, looped, sent_in_turn, looped_in_turn = rig.in_turn(
        partial(sent_mpps, rig, one_flow), partial(loop_rate, rig, one_flow, "off"),
        partial(sent_mpps, rig, in_turn), partial(loop_rate, rig, in_turn, "off"))
    yield Row("Analyse one flow live (derived)", list(map(analysed_mpps, plain, looped)), "Mpps",
              "generator", plain, 0.6)
    yield Row("Analyse two flows that alternate, one marked CE (derived)",
              list(map(analysed_mpps, sent_in_turn, looped_in_turn)), "Mpps",
              "generator", plain, 0.6)
    yield Row("Generate and analyse one flow", looped, "Mpps")
    for frame_bytes in (MIDDLE_BYTES, LONG_BYTES):
        rates, = rig.in_turn(partial(loop_rate, rig, [sends(frame_bytes)], "all", "sent_gbps"))
        yield Row(f"Generate and analyse {frame_bytes:,} B, with every ICRC", rates, "Gb/s",
                  least=100)
    reliable = [sends(LONG_BYTES, message="64KiB", transport="rc", cc="dcqcn")]
    rates, = rig.in_turn(partial(loop_rate, rig, reliable, "off"))
    yield Row("Generate, analyse and acknowledge, with `rc` and `dcqcn`", rates, "Mpps")


def capture(rig: Rig, rate: str, *options: str) -> Result:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
        return loop(rig, [sends(MIDDLE_BYTES, rate=rate)], "off", "--capture",
                    f"{memory}/snaps.pcapng", "--snaplen", 128, *options)


def captured_mpps(rig: Rig, *options: str) -> float:
    """Of a writer that falls behind, the frames that it still had to write do not count."""
    result = capture(rig, "max", *options)
    missed = result["capture"]["missed"]
    waiting = FRAMES_IN_CAPTURE_RING if missed else 0
    return float(total(result, "sent") - missed - waiting) / rig.seconds / 1e6


def missed_percent(rig: Rig) -> float:
    result = capture(rig, f"{MPPS_OF_400G}Mpps", "--trigger", "pause")
    return float(result["capture"]["missed"] / total(result, "sent") * 100)


def capturing_rows(rig: Rig) -> Iterator[Row]:
    recorded, missed, written = rig.in_turn(
        partial(captured_mpps, rig, "--trigger", "pause"), partial(missed_percent, rig),
        partial(captured_mpps, rig))
    yield Row("Capture 128 B into the flight recorder, which has a second core", recorded, "Mpps",
              least=MPPS_OF_400G)
    yield Row(f"Frames that it misses when {MPPS_OF_400G} Mpps are asked for", missed, "%", most=0)
    yield Row("Capture 128 B into a file in memory, likewise", written, "Mpps")
