"""The embedded fabric, on the virtual clock."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rig import SAMPLE_FRAMES, Rig, check_icrcs, sends
from table import Row

FRAMES_PER_SECOND = 6_000_000  # of a turn
WIRE_OVERHEAD_BYTES = 24
LINK_BITS_PER_NS = 400
WHOLE_COMMANDS = (("verify", "ai-fabric-400g"), ("discover", "--switch", "ai-fabric-400g"),
                  ("run", "dcqcn-incast"), ("run", "cluster-all-to-all"))


@dataclass
class Load:
    ports: int
    frame_bytes: int
    is_incast: bool = False
    icrc: str = "all"

    def write(self, rig: Rig) -> Path:
        """Each port fills its link with SENDs to the next, or all the others to the first."""
        return rig.write("load.yaml", flows=[
            sends(self.frame_bytes, 16, name=f"f{i}", rate="100%", **{"from": f"p{i}"},
                  to="p0" if self.is_incast else f"p{(i + 1) % self.ports}")
            for i in range(self.is_incast, self.ports)])

    def duration_of(self, frames: float) -> str:
        frame_ns = 8 * (self.frame_bytes + WIRE_OVERHEAD_BYTES) / LINK_BITS_PER_NS
        return f"{max(frames / (1 if self.is_incast else self.ports) * frame_ns, 1000):.0f}ns"


def delivered_mpps(rig: Rig, load: Load) -> float:
    """The frames and the time beyond those of a very short run, which shows the start-up."""
    runs = []
    for frames in (FRAMES_PER_SECOND * max(rig.seconds, 0.3), SAMPLE_FRAMES):
        seconds, output = rig.timed(rig.program, "run", load.write(rig), "--json", "--duration",
                                    load.duration_of(frames), "--icrc", load.icrc)
        result = json.loads(output)
        counted = result["totals"]["icrc_ok" if load.icrc == "all" else "roce"]
        if counted != sum(flow["sent"] for flow in result["flows"]):
            raise SystemExit(f"not every frame arrived and was checked: {result['totals']}")
        runs.append((result["totals"]["frames"], seconds))
    return float((runs[0][0] - runs[1][0]) / (runs[0][1] - runs[1][1]) / 1e6)


def check_sample(rig: Rig, load: Load) -> None:
    sample = rig.folder / "sample.pcap"
    rig.output(rig.program, "run", load.write(rig), "--capture", sample,
               "--duration", load.duration_of(SAMPLE_FRAMES))
    check_icrcs(sample, SAMPLE_FRAMES)


def fabric_rows(rig: Rig) -> Iterator[Row]:
    for frame_bytes in (1082, 4154):
        loads = [Load(4, frame_bytes), Load(4, frame_bytes, icrc="sample"), Load(64, frame_bytes),
                 Load(4, frame_bytes, is_incast=True)]
        check_sample(rig, loads[-1])
        few, sampled, many, incast = rig.in_turn(*(partial(delivered_mpps, rig, load)
                                                   for load in loads))
        yield Row(f"Embedded switch, {frame_bytes:,} B, 4 ports", few, "Mpps", least=5)
        yield Row("The same with `--icrc sample`", sampled, "Mpps", least=5)
        yield Row("The same with 64 ports", many, "Mpps", "4 ports", few, 0.5)
        yield Row("The same in a 3:1 incast, with ECN and PFC", incast, "Mpps", least=5)


def command_rows(rig: Rig) -> Iterator[Row]:
    for words in WHOLE_COMMANDS:
        seconds = [rig.timed(rig.program, *words)[0] for _ in range(min(rig.rounds, 3))]
        yield Row(f"`{' '.join(words)}`", seconds, "s")
