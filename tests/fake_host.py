"""A host with fake mlx5 cards: its sysfs tree, the fake's settings, and what the fake saw."""

import contextlib
import json
import os
import subprocess
import time
from pathlib import Path

from harness import PROGRAM, ROOT, total, write_testbed
from host_tree import ALL_CAPABILITIES, HostTree

LIBRARY = ROOT / "build/tests/fake_mlx5/libfake_mlx5.so"
CONNECTX_4_LX, CONNECTX_5, CONNECTX_6_DX = 0x1015, 0x1017, 0x101d
CONNECTX_7 = 0x1021
ADDRESSES = ("0000:31:00.0", "0000:4b:00.0")
PACED = (f"{ADDRESSES[0]},tx_pp=500", ADDRESSES[1])
INTERFACES = ("ens1f0np0", "ens2f0np0")
TRIES, LEAST_SENT = 3, 150

# tests/fake_mlx5/settings.h explains these, and has more that start as 0.
HEALTHY = dict(device_id=CONNECTX_7, numa_node=0, mtu=1500, speed_mbps=400_000, latency_ns=50_000,
               clock_khz=1_000_000, clock_reads="stamps", clock_read_ns=1000,
               clock_latch_percent=50, packet_pacing=1, has_devlink=1, has_dcb=1, trust_dscp=1,
               pfc=1 << 3, cable_m=7)
CLOCKS = (dict(clock_offset_ticks=7 * 10**14, clock_drift_ppb=-60_000),
          dict(clock_offset_ticks=3 * 10**11, clock_drift_ppb=90_000))


class FakeHost:
    """Two ports on a cable. `a` and `b` change one port's settings, and `both` change both."""

    def __init__(self, a=(), b=(), free_hugepages=1024, capabilities=ALL_CAPABILITIES, **both):
        self.tree = HostTree()
        self.tree.set_process(capabilities)
        self.tree.set_hugepages(free_hugepages, free_hugepages)
        ports = [{**HEALTHY, **CLOCKS[index], "address": ADDRESSES[index], "peer": 1 - index,
                  "interface": INTERFACES[index], "ifindex": 40 + index,
                  "net_admin": int(capabilities == ALL_CAPABILITIES), **both, **dict(own)}
                 for index, own in enumerate((a, b))]
        for port in ports:
            self.add_card(port)
        self.environment = fake_environment(self.tree.root, ports)

    def add_card(self, port):
        """As with a distribution's kernel, only devlink tells of the RoCE engine."""
        only_in_sysfs = {key: port.pop(key) for key in ("link_layer", "driver") if key in port}
        self.tree.add_card(port["address"], port["interface"], device=port["device_id"],
                           node=port["numa_node"], gbps=port["speed_mbps"] // 1000,
                           mtu=port["mtu"], **only_in_sysfs)
        self.tree.path(f"/sys/bus/pci/devices/{port['address']}/roce_enable").unlink(True)

    @contextlib.contextmanager
    def started(self, *arguments, devices=ADDRESSES, keys=("", ""), name="run"):
        """`keys` are more of each port's keys in the testbed."""
        testbed = write_testbed(*(f'device: "{device}", {more}'
                                  for device, more in zip(devices, keys)))
        command = [PROGRAM, name, "--json", "--testbed", testbed, *map(str, arguments)]
        with subprocess.Popen(command, env=self.environment, text=True, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE) as process:
            try:
                yield process
            finally:
                process.kill()

    def finish(self, process, status):
        """No run may misuse the driver, or leave a port other than it found it."""
        output, errors = process.communicate(timeout=60)
        assert process.returncode in status, errors + output[:2000]
        misuses, before, after = map(self.events, ("misuse", "before", "after"))
        assert not misuses, misuses[0]
        assert before and after == before, f"{before} became {after}"
        return output, errors

    def run(self, *arguments, status=(0,), **testbed):
        """Runs are short, so a busy machine can stall through most of one. That one is redone."""
        for _ in range(TRIES):
            with self.started(*arguments, **testbed) as process:
                output, errors = self.finish(process, (0, 1, 3))
            result = json.loads(output)
            if total(result, "sent") >= LEAST_SENT:
                break
        assert process.returncode in status, errors + output[:2000]
        return result

    def refusal(self, *arguments, **testbed):
        """The last line of standard error. All are the program's own, and none is EAL's."""
        with self.started(*arguments, **testbed) as process:
            output, errors = self.finish(process, (2,))
        assert output == ""
        assert all(line.startswith("rocebench: ") for line in errors.splitlines()), errors
        return errors.splitlines()[-1]

    def events(self, name, port=None):
        path = Path(self.environment["FAKE_MLX5_LOG"])
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        rows = (json.loads(line) for line in lines if line.startswith(f'{{"event": "{name}"'))
        return [{key: value for key, value in row.items() if key != "event"}
                for row in rows if port in (None, row["port"])]

    def wait_for(self, name, process):
        deadline = time.monotonic() + 30
        while not self.events(name):
            assert process.poll() is None and time.monotonic() < deadline, f"no {name} event"
            time.sleep(0.01)


def fake_environment(root, ports):
    """For a program that is to see this sysfs tree, and ports with these settings."""
    assert LIBRARY.exists(), "without the fake, DPDK would look at this machine's PCI bus"
    settings = Path(root) / "fake_mlx5_ports"
    settings.write_text("".join(
        " ".join(f"{key}={value}" for key, value in port.items()) + "\n" for port in ports))
    return {**os.environ, "LD_PRELOAD": str(LIBRARY), "ROCEBENCH_HOST_ROOT": str(root),
            "FAKE_MLX5_PORTS": str(settings), "FAKE_MLX5_LOG": str(Path(root) / "fake_mlx5_log")}
