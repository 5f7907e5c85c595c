"""One thing is wrong with the switch, and the check that should catch it says what."""

import pytest

from harness import changed_policy
from switches import rows, verify

ECN = "ecn: {kmin: 150KiB, kmax: 3000KiB, pmax: 7%}"
PFC = "pfc: {xoff: 584832, xon: 580800, buffer: 1114176}"
WATCHDOG = "watchdog: {detect: 100ms, restore: 100ms, action: drop}"
DEFAULT = "dscp: other, priority: 0"


def model(keys):
    return ("trust: dscp", f"trust: dscp\nmodel: {{{keys}}}")


def fault(keys):
    return model(f"faults: {{{keys}}}")


def port(keys):
    return model(f"ports: [{{name: f, {keys}}}]")


# The change, the checks that must fail, and words that the first one's reason must have.
CASES = {
    "mtu 1500": (("mtu: 9216", "mtu: 1500"), "reachability", "has 1,500 B"),
    "senders get no marks": ((ECN, "queue: 3"), "dcqcn", "never slowed down"),
    "marks come too late for senders": (
        (ECN, "ecn: {kmin: 8MiB, kmax: 9MiB, pmax: 7%}"), "dcqcn", "never slowed down"),
    "senders' first burst is lost": (("buffer: 1114176", "buffer: 590000"), "dcqcn", "were lost"),
    "mtu 9000": (("mtu: 9216", "mtu: 9000"), "reachability", "has 9,000 B"),
    "one port's mtu": (port("mtu: 9000"), "reachability", "to f has 9,000 B"),
    "roce is lossy": (("    lossless: true\n", ""),
                      "dscp-map,pfc-honour,pfc-thresholds,incast,microburst", "no pause"),
    "roce is on DSCP 24": (("dscp: [26]", "dscp: [24]"), "dscp-map,incast", "DSCP 26"),
    "DSCP 27 is lossless too": (("dscp: [26]", "dscp: [26, 27]"), "dscp-map", "DSCP 27 from"),
    "roce is on priority 4": (("priority: 3", "priority: 4"),
                              "dscp-map,pfc-honour,incast", "priority 4"),
    "DSCP 46 is in the cnp queue": (("dscp: [48]", "dscp: [46, 48]"), "dscp-map", "DSCP 46"),
    "cnp is in the default queue": (("priority: 7, strict: true", "priority: 0"),
                                    "dscp-map,scheduling", "shares a queue"),
    "roce is rewritten": (("weight: 50\n    ecn", "weight: 50\n    rewrite_dscp: 0\n    ecn"),
                          "dscp-map", "with DSCP 0, not 26"),
    "one port trusts pcp": (port("trust: pcp"), "dscp-map,incast", "from f"),
    "default is lossless": ((DEFAULT, DEFAULT + ", lossless: true"),
                            "incast,dscp-map,pfc-honour,microburst", "drew pauses on priority 0"),
    "one frame in a million is lost": (fault("loss: 0.0001%"), "line-rate", "were lost"),
    "one port has no pfc": (port("pfc: false"), "pfc-honour,pfc-thresholds,incast", "from f"),
    "pfc is ignored": (fault("ignores_pfc: true"), "pfc-honour", "does not stop"),
    "a pause takes 3 us": (fault("pause_delay: 3us"), "pfc-honour", "to stop"),
    "a pause takes 1 ms": (fault("pause_delay: 1ms"), "pfc-honour", "to stop"),
    "a release takes 20 us": (fault("resume_delay: 20us"), "pfc-honour", "to resume"),
    "fifty frames leak": (model("leak: 50"), "pfc-honour", "50 frames leak"),
    "a pause costs frames": (fault("pause_loss: 9"), "pfc-honour", "lost"),
    "802.3x is obeyed": (fault("obeys_global_pause: true"), "pfc-honour", "802.3x"),
    "an empty vector is obeyed": (fault("obeys_empty_vector: true"), "pfc-honour", "empty vector"),
    "a pause stops all": (fault("pause_stops_all: true"), "pfc-honour,isolation,cnp-path",
                          "should not"),
    "pfc is forwarded": (fault("forwards_pfc: true"), "pfc-honour", "through an idle switch"),
    "a paused lossy class is dropped": (fault("drops_paused_lossy: true"), "pfc-honour", "lost"),
    "xoff is halved": ((PFC, "pfc: {xoff: 292416, xon: 288384, buffer: 1114176}"),
                       "pfc-thresholds,microburst", "XOFF at a is 29"),
    "xoff is a tenth higher": (("xoff: 584832", "xoff: 643000"), "pfc-thresholds", "XOFF"),
    "xon is halved": (("xon: 580800", "xon: 290400"), "pfc-thresholds", "XON at a is 2"),
    "the buffer is smaller": (("buffer: 1114176", "buffer: 900000"), "pfc-thresholds", "buffer"),
    "there is no headroom": (("buffer: 1114176", "buffer: 590000"),
                             "pfc-thresholds,incast,microburst", "headroom"),
    "one port's xoff": (port("xoff: 200000"), "pfc-thresholds,incast", "XOFF at f"),
    "one cable is 2 km": (port("cable: 2km"), "pfc-thresholds,incast", "2000 m of cable"),
    "held frames age out": (fault("age_limit: 20ms"), "incast,isolation", "during a storm"),
    "ecn is off": ((f"    {ECN}\n", ""), "ecn-curve", "was marked"),
    "kmin is doubled": (("kmin: 150KiB", "kmin: 300KiB"), "ecn-curve", "Kmin"),
    "kmin is above xoff": (("kmin: 150KiB", "kmin: 1000KiB"), "ecn-curve", "is paused at"),
    "kmax is halved": (("kmax: 3000KiB", "kmax: 1500KiB"), "ecn-curve", "Kmax"),
    "kmax is out of reach": (("kmax: 3000KiB", "kmax: 30000KiB"), "ecn-curve", "Kmax"),
    "pmax is 10%": (("pmax: 7%", "pmax: 10%"), "ecn-curve", "Pmax"),
    "not-ect is marked": (fault("marks_not_ect: true"), "ecn-curve", "Not-ECT"),
    "one port has no ecn": (port("ecn: false"), "ecn-curve", "towards f marked 0"),
    "weights are 99 to 1": ((DEFAULT + ", weight: 50", DEFAULT + ", weight: 1"), "scheduling",
                            "98.1%"),
    "weights are 55 to 45": (("weight: 50\n    ecn", "weight: 61\n    ecn"), "scheduling", "55%"),
    "cnp is not strict": (("strict: true", "weight: 50"), "scheduling", "only 50%"),
    "one port has no weights": (port("weights: false"), "scheduling", "towards f"),
    "cnp is in the roce queue": (("priority: 7, strict: true", "priority: 3"),
                                 "cnp-path,dscp-map", "longer while"),
    "inputs block": (fault("blocks_head_of_line: true"), "isolation", "congested port"),
    "there is no watchdog": ((WATCHDOG, ""), "watchdog", "does not trip"),
    "detection is at 400 ms": (("detect: 100ms", "detect: 400ms"), "watchdog", "is 400 ms"),
    "detection is at 20 ms": (("detect: 100ms", "detect: 20ms"), "watchdog", "is 20 ms"),
    "detection is at 70 ms, polled": (
        (WATCHDOG, "watchdog: {detect: 70ms, restore: 100ms}\nmodel: {watchdog_poll: 50ms}"),
        "watchdog", "detection time"),
    "restoration is at 200 ms": (("restore: 100ms", "restore: 200ms"), "watchdog", "restoration"),
    "restoration is at 2 s": (("restore: 100ms", "restore: 2s"), "watchdog", "not restored"),
    "the watchdog forwards": (("action: drop", "action: forward"), "watchdog", "it forwards"),
    "the watchdog keeps pausing": (fault("watchdog_keeps_pausing: true"), "watchdog",
                                   "keeps pausing"),
    "one port has no watchdog": (port("watchdog: false"), "watchdog", "from f"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_misconfiguration_fails_its_check(case):
    change, checks, words = CASES[case]
    result = verify("ai-fabric-400g", "--switch", changed_policy(change), "--only", checks,
                    status=1)
    failed = [row for row in result["checks"] if row["verdict"] == "fail"]
    assert {row["name"] for row in failed} == set(checks.split(",")), rows(result, "inconclusive")
    assert all(row["advice"] in row["reason"] for row in failed)
    assert any(words in row["reason"] for row in failed if row["name"] == checks.split(",")[0])


def test_a_watchdog_that_is_early_and_slow_to_restore_spoils_no_other_check():
    switch = changed_policy(("detect: 100ms, restore: 100ms", "detect: 10ms, restore: 3s"))
    result = verify("ai-fabric-400g", "--switch", switch, "--ports", 3, "--only",
                    "pfc-thresholds,incast,cnp-path,isolation,microburst,watchdog", status=1)
    assert {row["name"] for row in result["checks"] if row["verdict"] != "pass"} == {"watchdog"}
