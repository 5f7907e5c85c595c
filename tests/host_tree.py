"""Builds a copy of a server's /sys, /proc and /dev, for ROCEBENCH_HOST_ROOT."""

import os
from pathlib import Path

CONNECTX_3, CONNECTX_4, CONNECTX_7, VIRTUAL_FUNCTION = 0x1003, 0x1013, 0x1021, 0x101e
MELLANOX, INTEL = 0x15b3, 0x8086
CPUS_PER_NODE = 4
ALL_CAPABILITIES = "000001ffffffffff"
NO_CAPABILITIES = "0000000000000000"


class HostTree:
    """A tuned server with two NUMA nodes, and no card until one is added."""

    def __init__(self, root="host"):
        self.root = Path(root).resolve()
        self.prefix = ("env", f"ROCEBENCH_HOST_ROOT={self.root}")
        self.card_count = 0
        self.write("/sys/devices/system/cpu", online=f"0-{2 * CPUS_PER_NODE - 1}")
        for node in range(2):
            first = node * CPUS_PER_NODE
            self.write(f"/sys/devices/system/node/node{node}",
                       cpulist=f"{first}-{first + CPUS_PER_NODE - 1}")
        for cpu in range(2 * CPUS_PER_NODE):
            self.set_cpu(cpu)
        self.set_hugepages(2048, 2048)
        self.set_process()
        self.set_default_route("eno1")

    def path(self, path):
        return self.root / path.lstrip("/")

    def write(self, folder, **files):
        self.path(folder).mkdir(parents=True, exist_ok=True)
        for name, value in files.items():
            (self.path(folder) / name).write_text(f"{value}\n")

    def link(self, path, target):
        """As the kernel's are: relative, and ending in the target's name."""
        self.path(target).mkdir(parents=True, exist_ok=True)
        self.path(path).parent.mkdir(parents=True, exist_ok=True)
        way = os.path.relpath(self.path(target).parent, self.path(path).parent)
        self.path(path).symlink_to(f"{way}/{Path(target).name}")

    def set_cpu(self, cpu, governor="performance", sleeps_deeply=False):
        folder = f"/sys/devices/system/cpu/cpu{cpu}"
        self.write(f"{folder}/cpufreq", scaling_governor=governor)
        for index, (name, wake_us) in enumerate([("POLL", 0), ("C1", 1), ("C1E", 4), ("C6", 170)]):
            self.write(f"{folder}/cpuidle/state{index}", name=name, latency=wake_us,
                       disable=int(name == "C6" and not sleeps_deeply))

    def set_hugepages(self, *pages_of_nodes, size_kib=2048):
        pools = {f"/sys/devices/system/node/node{node}": pages
                 for node, pages in enumerate(pages_of_nodes)}
        for folder, pages in {**pools, "/sys/kernel/mm": sum(pages_of_nodes)}.items():
            self.write(f"{folder}/hugepages/hugepages-{size_kib}kB", nr_hugepages=pages,
                       free_hugepages=pages)

    def set_process(self, capabilities=ALL_CAPABILITIES, cpus="0-255"):
        self.write("/proc/self", status=f"Name:\trocebench\nCapPrm:\t{capabilities}\n"
                                        f"CapEff:\t{capabilities}\nCpus_allowed_list:\t{cpus}")

    def set_default_route(self, interface):
        self.write("/proc/net", route=(
            "Iface\tDestination\tGateway\tFlags\tRefCnt\tUse\tMetric\tMask\tMTU\tWindow\tIRTT\n"
            f"{interface}\t00000000\t010200C0\t0003\t0\t0\t0\t00000000\t0\t0\t0"))

    def add_function(self, folder, link, capable, **files):
        """A link is its speed, as a number or as the kernel's text, and its width."""
        for which, (speed, lanes) in (("current", link), ("max", capable)):
            files[f"{which}_link_speed"] = (speed if isinstance(speed, str)
                                            else f"{speed:.1f} GT/s PCIe")
            files[f"{which}_link_width"] = lanes
        self.write(folder, **files)
        self.link(f"/sys/bus/pci/devices/{Path(folder).name}", folder)

    def add_card(self, address="0000:31:00.0", interface="tst0np0", *, device=CONNECTX_7,
                 vendor=MELLANOX, driver="mlx5_core", node=0, capable=(32, 16), link=None,
                 bridge_link=None, gbps=400, mtu=9000, link_layer="Ethernet", roce=0, parent=None):
        """One PCI function below a root port. `gbps` is None without a carrier."""
        bus = f"0000:{int(address[5:7], 16) - 1:02x}"
        bridge = f"/sys/devices/pci{bus}/{bus}:01.0"
        folder, link = f"{bridge}/{address}", link or capable
        if not self.path(bridge).exists():
            self.add_function(bridge, bridge_link or link, capable, vendor=hex(INTEL),
                              device="0x352a", **{"class": "0x060400"})
        self.add_function(folder, link, capable, vendor=hex(vendor), device=hex(device),
                          numa_node=node,
                          **{"class": "0x020700" if link_layer == "InfiniBand" else "0x020000"})
        self.link(f"{folder}/driver", f"/sys/bus/pci/drivers/{driver}")
        if parent:
            self.link(f"{folder}/physfn", f"{bridge}/{parent}")
        if driver.startswith("mlx"):
            self.add_rdma_device(folder, f"{driver[:4]}_{self.card_count}", link_layer)
            self.write(folder, roce_enable=roce)
        if driver != "vfio-pci" and link_layer != "InfiniBand":
            self.add_interface(folder, interface, gbps, mtu)
        self.card_count += 1

    def add_rdma_device(self, card, name, link_layer):
        verbs = f"uverbs{self.card_count}"
        self.write(f"{card}/infiniband/{name}/ports/1", link_layer=link_layer)
        self.link(f"/sys/class/infiniband/{name}", f"{card}/infiniband/{name}")
        self.write(f"{card}/infiniband_verbs/{verbs}", ibdev=name)
        self.write("/dev/infiniband", **{verbs: ""})

    def add_interface(self, card, name, gbps, mtu):
        folder = f"{card}/net/{name}"
        self.write(folder, flags="0x1003", mtu=mtu, speed=gbps * 1000 if gbps else -1,
                   carrier=int(bool(gbps)), operstate="up" if gbps else "down")
        self.link(f"{folder}/device", card)
        self.link(f"/sys/class/net/{name}", folder)

    def set_roce(self, rdma_device="mlx5_0", interface="tst0np0", *, mode="RoCE v2", tos=106,
                 traffic_class=None, cnp_dscp=48, notifies=1, reacts=1):
        """The files of NVIDIA's driver and of RDMA CM. The last two are for priority 3."""
        self.write(f"/sys/kernel/config/rdma_cm/{rdma_device}/ports/1", default_roce_mode=mode,
                   default_roce_tos=tos)
        self.write(f"/sys/class/infiniband/{rdma_device}/tc/1",
                   traffic_class="" if traffic_class is None else f"Global tclass={traffic_class}")
        ecn = f"/sys/class/net/{interface}/ecn"
        self.write(f"{ecn}/roce_np", cnp_dscp=cnp_dscp)
        for point, is_on in (("roce_np", notifies), ("roce_rp", reacts)):
            self.write(f"{ecn}/{point}/enable",
                       **{str(priority): is_on if priority == 3 else 1 for priority in range(8)})
