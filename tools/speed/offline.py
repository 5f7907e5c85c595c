"""`analyze` on a file, beside tcpdump and tshark."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from rig import Flow, Rig, sends
from table import Row

RECORDS_PER_SECOND = 8_000_000  # of a turn
QPS, SHUFFLED_FLOWS = 1024, 128
TSHARK_SHARE = 80
TSHARK_FIELDS = ("frame.time_epoch", "frame.len", "ip.src", "ip.dst", "ip.dsfield",
                 "infiniband.bth.opcode", "infiniband.bth.destqp", "infiniband.bth.psn")


def traffic(records: int) -> dict[str, list[Flow]]:
    """About so many frames of 1,082 bytes, or their ACKs, on 1,024 QPs."""
    def shuffled(frames: int, **keys: object) -> list[Flow]:
        return [sends(1082, QPS // SHUFFLED_FLOWS, name=f"f{i}", to="b", rate="3G", **keys,
                      arrivals="poisson", frames=frames // SHUFFLED_FLOWS)
                for i in range(SHUFFLED_FLOWS)]

    return {"SENDs, on QPs in turn": [sends(1082, to="b", frames=records, rate="100%")],
            "SENDs, on QPs at random": shuffled(records),
            "16 KiB WRITEs and their ACKs, at random":
                shuffled(records * 16 // 17, op="write", message="16KiB", mtu=1024, transport="rc")}


def write_capture(rig: Rig, flows: list[Flow]) -> tuple[Path, int]:
    path = rig.folder / "long.pcap"
    result = rig.output(rig.program, "run", rig.write("long.yaml", flows=flows), "--duration", "2s",
                        "--capture", path, "--snaplen", 128, "--json")
    return path, json.loads(result)["totals"]["frames"]


def seconds_of(rig: Rig, counted_all: Callable[[str], bool], *command: object) -> float:
    seconds, output = rig.timed(*command)
    if not counted_all(output):
        raise SystemExit(f"{command[0]} did not count every record:\n{output[:2000]}")
    return seconds


def tshark_seconds(rig: Rig, path: Path, records: int) -> float:
    fields = [word for field in TSHARK_FIELDS for word in ("-e", field)]
    return seconds_of(rig, lambda text: sum(not line.endswith("\t") for line in text.splitlines())
                      == records,
                      "tshark", "-n", "-r", path, "-c", records, "-T", "fields", *fields)


def millions_a_second(rig: Rig, path: Path, records: int) -> list[list[float]]:
    """Of rocebench, tcpdump and tshark. The last reads only some, and its start-up is left out."""
    few = max(records // TSHARK_SHARE, 10_000)
    ours, tcpdump, tshark, tshark_start = rig.in_turn(
        partial(seconds_of, rig, lambda text: f"{records:,} RoCEv2" in text,
                rig.program, "analyze", path),
        partial(seconds_of, rig, lambda text: f"{records} packets" in text,
                "tcpdump", "--count", "-r", path, "udp port 4791"),
        partial(tshark_seconds, rig, path, few), partial(tshark_seconds, rig, path, 1))
    return [[records / seconds / 1e6 for seconds in ours],
            [records / seconds / 1e6 for seconds in tcpdump],
            [few / (whole - start) / 1e6 for whole, start in zip(tshark, tshark_start)]]


def file_rows(rig: Rig) -> Iterator[Row]:
    for name, flows in traffic(round(RECORDS_PER_SECOND * rig.seconds)).items():
        ours, tcpdump, tshark = millions_a_second(rig, *write_capture(rig, flows))
        yield Row(f"`analyze` 128-byte records of {name}", ours, "M/s", "tcpdump", tcpdump, 1)
        yield Row("The same", ours, "M/s", "tshark", tshark, 250)
