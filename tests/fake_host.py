"""A host with fake mlx5 cards: its sysfs tree, the fake's settings, and what the fake saw."""

import contextlib
import json
import os
import subprocess
import time
from pathlib import Path

from harness import PROGRAM, ROOT, write_testbed

LIBRARY = ROOT / "build/tests/fake_mlx5/libfake_mlx5.so"
CONNECTX_4_LX, CONNECTX_5, CONNECTX_6_DX, CONNECTX_6_LX = 0x1015, 0x1017, 0x101d, 0x101f
CONNECTX_7 = 0x1021
ADDRESSES = ("0000:31:00.0", "0000:4b:00.0")
INTERFACES = ("ens1f0np0", "ens2f0np0")
CAP_NET_ADMIN, CAP_NET_RAW = 1 << 12, 1 << 13

# tests/fake_mlx5/settings.h explains these, and has more that start as 0.
HEALTHY = dict(device_id=CONNECTX_7, numa_node=0, mtu=1500, speed_mbps=400_000, latency_ns=50_000,
               clock_khz=1_000_000, clock_reads="stamps", clock_read_ns=1000,
               clock_latch_percent=50, packet_pacing=1, has_devlink=1, has_dcb=1, trust_dscp=1,
               pfc=1 << 3, cable_m=7)
CLOCKS = (dict(clock_offset_ticks=7 * 10**14, clock_drift_ppb=-60_000),
          dict(clock_offset_ticks=3 * 10**11, clock_drift_ppb=90_000))
ONLY_IN_SYSFS = dict(link_layer="Ethernet", driver="mlx5_core")


class FakeHost:
    """Two ports on a cable. `a` and `b` change one port's settings, and `both` change both."""

    def __init__(self, a=(), b=(), free_hugepages=1024, capabilities=CAP_NET_ADMIN | CAP_NET_RAW,
                 **both):
        self.root = Path("host").resolve()
        self.ports = [
            {**HEALTHY, **ONLY_IN_SYSFS, **CLOCKS[index], "address": ADDRESSES[index],
             "interface": INTERFACES[index], "ifindex": 40 + index, "peer": 1 - index,
             "net_admin": int(bool(capabilities & CAP_NET_ADMIN)), **both, **dict(own)}
            for index, own in enumerate((a, b))]
        self.put("proc/self/status", f"CapEff:\t{capabilities:016x}")
        for name in ("free_hugepages", "nr_hugepages"):
            self.put(f"sys/devices/system/node/node0/hugepages/hugepages-2048kB/{name}",
                     free_hugepages)
        for index, port in enumerate(self.ports):
            self.add_card(port, f"mlx5_{index}")
        self.environment = fake_environment(self.root, [
            {key: value for key, value in port.items() if key not in ONLY_IN_SYSFS}
            for port in self.ports])

    def put(self, path, value):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(f"{value}\n")

    def add_card(self, port, rdma_device):
        device = f"sys/bus/pci/devices/{port['address']}"
        interface = f"sys/class/net/{port['interface']}"
        self.put(f"{device}/vendor", "0x15b3")
        self.put(f"{device}/device", hex(port["device_id"]))
        self.put(f"{device}/numa_node", port["numa_node"])
        self.put(f"{interface}/mtu", port["mtu"])
        self.put(f"{interface}/speed", port["speed_mbps"])
        self.put(f"sys/class/infiniband/{rdma_device}/ports/1/link_layer", port["link_layer"])
        (self.root / device / "net" / port["interface"]).mkdir(parents=True)
        (self.root / device / "infiniband" / rdma_device).mkdir(parents=True)
        (self.root / device / "driver").symlink_to(f"../../drivers/{port['driver']}")
        (self.root / interface / "device").symlink_to(self.root / device)

    @contextlib.contextmanager
    def started(self, *arguments, devices=ADDRESSES, keys=("", "")):
        """`keys` are more of each port's keys in the testbed."""
        testbed = write_testbed(*(f'device: "{device}", {more}'
                                  for device, more in zip(devices, keys)))
        command = [PROGRAM, "run", "--json", "--testbed", testbed, *map(str, arguments)]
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
        assert self.events("misuse") == []
        assert self.events("after") == self.events("before")
        return output, errors

    def run(self, *arguments, status=(0,), **testbed):
        with self.started(*arguments, **testbed) as process:
            return json.loads(self.finish(process, status)[0])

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
