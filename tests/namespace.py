"""A network namespace of the test's own, in which Linux is the switch."""

import contextlib
import itertools
import json
import os
import subprocess

from harness import require

NUMBERS = itertools.count()
# The tester's ends are `ta`, `tb` and `tc`. The kernel must neither speak nor answer on them.
CABLES = """
    echo 1 > /proc/sys/net/ipv6/conf/default/disable_ipv6
    echo 0 > /proc/sys/net/ipv6/conf/default/accept_dad
    for port in a b c; do
        ip link add t$port mtu 9000 arp off up type veth peer name s$port mtu 9000
        ip link set s$port up
    done"""
BRIDGE = """
    ip link add switch up type bridge mcast_snooping 0
    for port in a b c; do ip link set s$port master switch; done"""
ROUTER = """
    link=0
    for port in a b c; do
        echo 0 > /proc/sys/net/ipv6/conf/s$port/disable_ipv6
        ip address add 198.18.$link.0/31 dev s$port
        ip address add 2001:db8:$link::a/127 dev s$port
        ip address add fe80::1/64 dev s$port
        link=$((link + 1))
    done
    echo 1 > /proc/sys/net/ipv6/conf/all/forwarding
    for port in a b c; do echo 1 > /proc/sys/net/ipv4/conf/s$port/forwarding; done"""


class Namespace(list):
    """The prefix that runs a command inside it."""

    def shell(self, script):
        return subprocess.check_output([*self, "sh", "-ec", script], text=True, timeout=60)

    def add_rules(self, family, *rules):
        chain = "\n".join(["type filter hook forward priority 0", *rules])
        subprocess.run([*self, "nft", "-f", "-"], text=True, check=True,
                       input=f"table {family} test {{\nchain forward {{\n{chain}\n}}\n}}")

    def rule_counts(self):
        listing = json.loads(self.shell("nft -j list ruleset"))
        return [expression["counter"]["packets"] for item in listing["nftables"] if "rule" in item
                for expression in item["rule"]["expr"] if "counter" in expression]


@contextlib.contextmanager
def made_namespace(script):
    require(os.geteuid() == 0, "needs root, to make a network namespace")
    name = f"rocebench-test-{os.getpid()}-{next(NUMBERS)}"
    made = subprocess.run(["ip", "netns", "add", name], capture_output=True, text=True)
    require(made.returncode == 0, f"cannot make a network namespace: {made.stderr}")
    try:
        namespace = Namespace(["ip", "netns", "exec", name])
        namespace.shell(script)
        yield namespace
    finally:
        subprocess.run(["ip", "netns", "delete", name], check=True)


def routed_port(link, device):
    return (f"device: {device}, address: [198.18.{link}.1/31, '2001:db8:{link}::b/127'], "
            f"gateway: [198.18.{link}.0, '2001:db8:{link}::a']")
