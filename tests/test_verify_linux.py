"""`verify` and `discover` against a Linux router, which has no PFC."""

import pytest

from harness import write_testbed
from namespace import routed_port
from switches import document, row_of, rows

PORTS = [routed_port(link, f"t{name}") for link, name in enumerate("abc")]


def verify_on(router, *arguments, ports=PORTS[:2], isolated=True, statuses=(1, 3)):
    return document("verify", "ai-fabric-400g", "--testbed",
                    write_testbed(*ports, isolated=isolated), "--duration", "20ms", *arguments,
                    prefix=router, statuses=statuses)


@pytest.mark.parametrize("isolated", [True, False])
def test_it_is_reachable_and_never_lossless(router, isolated):
    result = verify_on(router, isolated=isolated)
    assert result["fabric"] == "real"
    assert "9,000 B" in row_of(result, "reachability")["unseen"]
    assert row_of(result, "reachability")["verdict"] == "pass"
    assert not [row for row in rows(result, "pass") if "(roce)" in row]
    assert {"class": "roce", "key": "lossless"} in result["coverage"]["uncovered"]


def test_a_rewrite_is_caught_and_named(router):
    router.add_rules("inet", "iifname sb ip dscp 46 counter ip dscp set 8")
    result = verify_on(router, "--only", "dscp-map", isolated=False, statuses=(1,))
    assert len(rows(result, "fail")) == 1 and router.rule_counts()[0] > 0
    assert "DSCP 46 arrives at a with DSCP 8" in row_of(result, "dscp-map", "default")["reason"]


@pytest.mark.parametrize("breakage, words", [
    ("ip link set sc mtu 1400", "to c has 1,400 B"),
    ("ip route add blackhole 198.18.2.1/32", "from a to c, and 2 of 6 pairs"),
])
def test_a_small_mtu_or_a_dead_pair_fails_reachability(router, breakage, words):
    router.shell(breakage)
    result = verify_on(router, "--only", "reachability", ports=PORTS, statuses=(1,))
    assert words in row_of(result, "reachability")["reason"]


def test_discover_finds_the_rewrite_and_nothing_lossless(router):
    router.add_rules("inet", "ip dscp 46 ip dscp set 8")
    result = document("discover", "--testbed", write_testbed(*PORTS[:2]), prefix=router,
                      statuses=(0, 3))
    classes = result["policy"]["classes"]
    assert result["policy"]["mtu"] == 9000 and not any(keys["lossless"] for keys in classes)
    assert [keys["rewrite_dscp"] for keys in classes if keys["dscp"] != "other"] == [8]
