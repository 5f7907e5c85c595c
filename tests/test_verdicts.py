"""What --policy and `expect:` conclude, for right switches and wrong ones."""

import json
from pathlib import Path

import pytest

from harness import POLICY, changed_policy, check, findings, invoke, profile, run, write

INCAST = "from: [a, b, c], to: d"
LOSSLESS = "{name: x, dscp: 26, priority: 3, lossless: true}"
ECN = "    ecn: {kmin: 150KiB, kmax: 3000KiB, pmax: 7%}\n"


def verdicts(result):
    return {check["name"]: check["verdict"] for check in result["checks"]}


def test_a_right_switch_passes_under_congestion():
    result = run(profile(INCAST), *POLICY, "-o", "out/today")
    assert result["verdict"] == "pass"
    assert verdicts(result) == dict.fromkeys(
        ["lossless", "ecn-marking", "dscp-kept", "pause-scope"], "pass")
    assert json.loads(Path("out/today/result.json").read_text()) == result


def test_the_terminal_says_that_the_verdict_is_on_the_model():
    assert "Verdict: PASS on the embedded model" in invoke("run", profile(INCAST), *POLICY).stdout


@pytest.mark.parametrize("change, failing, words", [
    (("lossless: true", "lossless: false"), "lossless", "no pause came"),
    (("dscp: [26]", "dscp: [24]"), "lossless", "no pause came"),
    (("priority: 3", "priority: 4"), "lossless", "no pause came"),
    (("buffer: 1114176", "buffer: 590000"), "lossless", "headroom"),
    (("mtu: 9216", "mtu: 1500"), "lossless", "MTU"),
    ((ECN, ""), "ecn-marking", "ECN is off"),
    (("kmin: 150KiB", "kmin: 2500KiB"), "ecn-marking", "pauses before it marks"),
    (("    weight: 50", "    rewrite_dscp: 0"), "dscp-kept", "0 in place of 26"),
])
def test_a_wrong_switch_fails_the_check_that_should_catch_it(change, failing, words):
    result = run(profile(INCAST), *POLICY, "--switch", changed_policy(change), status=1)
    assert result["verdict"] == "fail"
    assert [name for name, verdict in verdicts(result).items() if verdict == "fail"] == [failing]
    assert words in check(result, failing)["reason"]


def test_pausing_lossy_traffic_fails():
    switch = changed_policy(("dscp: [26]", "dscp: [10, 26]"))
    result = run(profile(INCAST + ", dscp: 10"), *POLICY, "--switch", switch, status=1)
    assert check(result, "pause-scope")["verdict"] == "fail"


def test_a_class_that_was_never_congested_is_untested_whatever_the_switch():
    for switch in ("ai-fabric-400g", changed_policy(("lossless: true", "lossless: false"))):
        result = run(profile(""), *POLICY, "--switch", switch, status=3)
        assert result["verdict"] == check(result, "lossless")["verdict"] == "inconclusive"
        assert check(result, "lossless")["reason"].startswith("untested")


def test_a_class_without_traffic_is_skipped_and_lossy_loss_is_no_fault():
    result = run(profile(INCAST + ", dscp: 10"), *POLICY)
    assert check(result, "lossless")["verdict"] == "skipped"
    assert check(result, "lossless")["reason"].startswith("untested")


def test_a_nic_that_drops_our_pauses_does_not_fail_the_switch():
    result = run("pause-storm", *POLICY, "--nic", "no-pause-tx", status=3)
    assert "pause-unproved" in findings(result)


def test_loss_that_the_policy_s_watchdog_orders_is_no_failure():
    path = profile("rate: 1%", duration="120ms", extra="pauses: {from: b, priorities: 3}")
    assert "watchdog" in check(run(path, *POLICY, status=3), "lossless")["reason"]
    patient = changed_policy(("detect: 100ms", "detect: 200ms"))
    run(path, "--policy", patient)
    run(path, "--policy", patient, "--switch", "ai-fabric-400g", status=1)


def test_frames_above_the_policy_s_mtu_do_not_fail_the_switch():
    result = run(profile(""), "--policy", changed_policy(("mtu: 9216", "mtu: 1500")), status=3)
    assert "above-mtu" in findings(result)


@pytest.mark.parametrize("policy, flow", [
    ("classes: [{name: x, dscp: 24-31, priority: 5, queue: 2, lossless: true}]", "class: x"),
    ("{trust: pcp, classes: [{name: x, pcp: [4], priority: 4, lossless: true}]}", "class: x"),
    ("{trust: pcp, classes: [{name: x, pcp: [4], priority: 4, lossless: true}]}", "pcp: 4"),
])
def test_small_policies_without_ecn_are_valid(policy, flow):
    result = run(profile(f"{INCAST}, {flow}"), "--policy", write("policy.yaml", policy))
    assert check(result, "lossless")["verdict"] == "pass"
    assert result["totals"]["ce"] == 0 and "ecn-marking" not in verdicts(result)


def test_not_ect_is_never_marked_and_proves_nothing_of_ecn():
    result = run(profile(INCAST + ", ecn: not-ect"), *POLICY)
    assert result["totals"]["ce"] == 0 and check(result, "ecn-marking")["verdict"] == "skipped"


@pytest.mark.parametrize("expect, status", [
    ('lost: 0, goodput_gbps: ">= 190", ce: "< 1", pause_frames: 0', 0),
    ('goodput_gbps: "196.07 +- 0.1%", latency_ns: {p99: "< 2us", min: "700..900"}', 0),
    ('goodput_gbps: "> 197G"', 1),
    ('lost: "> 0"', 1),
    ('latency_ns: {max: "<= 500"}', 1),
    ('loss_percent: "1%..2%"', 1),
])
def test_expectations(expect, status):
    result = run(profile(f"rate: 50%, expect: {{{expect}}}"), status=status)
    assert result["verdict"] == ("fail" if status else "pass")


def test_an_expectation_holds_for_each_sender():
    path = profile("from: [a, b], to: d, rate: 40%, expect: {paused_ns: 0}", "from: b, to: e",
                   "from: c, to: e")
    checks = run(path, status=1)["checks"]
    assert [(c["port"], c["verdict"]) for c in checks] == [("a", "pass"), ("b", "fail")]


def test_what_cannot_be_measured_is_null_and_inconclusive():
    result = run(profile('op: cnp, rate: 1%, expect: {latency_ns: {p50: "< 1ms"}}'), status=3)
    flow = result["flows"][0]
    assert flow["latency_ns"]["p50"] is flow["reordered"] is None
    assert flow["cnp"] == flow["sent"] == result["totals"]["cnp"]


def test_fail_on_turns_a_finding_into_a_failure():
    path = profile("start: 1s")
    assert findings(run(path, "--fail-on", "error")) == {"flow-idle"}
    run(path, "--fail-on", "warning", status=1)


@pytest.mark.parametrize("policy, pauses", [
    ("", "[{from: b, priorities: 3, duration: 700us}, "
         "{from: b, priorities: 3, start: 600us, duration: 700us}]"),
    (", {name: y, dscp: 34, priority: 4, queue: 3, lossless: true}", "{from: b, priorities: 4}"),
])
def test_pauses_that_trip_the_watchdog_together_or_through_a_shared_queue(policy, pauses):
    text = f"watchdog: {{detect: 1ms}}\nclasses: [{LOSSLESS}{policy}]"
    result = run(profile("rate: 10%", extra=f"pauses: {pauses}"), "--policy",
                 write("policy.yaml", text), status=3)
    assert result["model"]["drops"]["watchdog"] > 0


def test_marks_are_not_due_to_a_flow_that_ended_before_the_congestion():
    path = profile("to: d, rate: 50%, stop: 2ms", INCAST + ", ecn: not-ect, start: 3ms",
                   duration="10ms")
    assert check(run(path, *POLICY, status=3), "ecn-marking")["verdict"] == "inconclusive"


def test_a_pause_elsewhere_does_not_hide_a_switch_without_ecn():
    path = profile(INCAST, extra="pauses: {from: e, priorities: 3, duration: 10us}")
    result = run(path, *POLICY, "--switch", changed_policy((ECN, "")), status=1)
    assert check(result, "ecn-marking")["verdict"] == "fail"


def test_a_class_does_not_pass_on_the_pauses_of_another():
    policy = f"classes: [{LOSSLESS}, {{name: y, dscp: 28, priority: 3, lossless: true}}]"
    result = run(profile(INCAST, "to: e, dscp: 28, rate: 1%"), "--policy",
                 write("policy.yaml", policy), "--switch", "ai-fabric-400g", status=3)
    assert [c["verdict"] for c in result["checks"] if c["name"] == "lossless"] == [
        "pass", "inconclusive"]


@pytest.mark.parametrize("pfc", ["buffer: 300KB", "xoff: 100KB", "xon: 2MB"])
def test_a_switch_passes_its_own_partial_policy(pfc):
    policy = f"classes: [{LOSSLESS[:-1]}, pfc: {{{pfc}}}}}]"
    assert run(profile(INCAST), "--policy", write("policy.yaml", policy))["verdict"] == "pass"


@pytest.mark.parametrize("policy, finding", [
    ("{trust: pcp, classes: [{name: x, pcp: 3, priority: 3, lossless: true}]}", "untagged"),
    ("classes: [{name: x, dscp: 26, priority: 3, pfc: {xoff: 100KB}}]", "pfc-unused"),
])
def test_a_policy_that_misses_the_traffic_is_warned_of(policy, finding):
    result = run(profile(INCAST), "--policy", write("policy.yaml", policy))
    assert {finding, "nothing-lossless"} <= findings(result)


def test_goodput_is_not_met_by_a_flow_that_died():
    path = profile('expect: {goodput_gbps: ">= 390"}', duration="5ms",
                   extra="pauses: {from: b, priorities: 3, start: 1ms}")
    result = run(path, "--switch", changed_policy(("detect: 100ms", "detect: 1ms")), status=1)
    assert check(result, "expect")["measured"]["goodput_gbps"] == pytest.approx(392 / 5, rel=0.01)


@pytest.mark.parametrize("keys", ["start: 1s, expect: {lost: 0}",
                                  'rate: max, expect: {latency_ns: {p99: "< 5us"}}'])
def test_an_idle_flow_or_our_own_queue_decides_nothing(keys):
    run(profile(keys), status=3)
