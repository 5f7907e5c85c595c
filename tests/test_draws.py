"""Right switches, drawn from seeds, never fail: not even when the tester has faults."""

import pytest

from harness import changed_policy
from switches import (document, draw_count, draw_switch, in_parallel, row_of, rows, verify,
                      write_policy)


def verify_drawn(seed, *arguments, tester=None):
    policy, ports = draw_switch(seed)
    if tester:
        policy["model"]["tester"] = tester
    return document("verify", write_policy(f"{seed}.yaml", policy), "--ports", ports,
                    "--seed", seed, *arguments)


def test_right_switches_pass():
    count = draw_count(4)
    results = in_parallel(verify_drawn, range(count))
    assert [rows(result, "fail") for result in results] == [[]] * count
    doubted = {seed: rows(result, "inconclusive") for seed, result in enumerate(results)
               if result["verdict"] != "pass"}
    print(f"{count - len(doubted)} of {count} passed every check that applies")
    assert len(doubted) <= count // 100, doubted


TESTER_FAULTS = {
    "drops": ((), {"loss": "0.01%"}, "dropped"),
    "stalls": ((), {"stall": "300us", "stall_every": "1100us"}, "late"),
    "gaps in storms": ((), {"stall": "3ms", "stall_every": "23ms"}, "gap"),
    "no pause frames": (("--nic", "no-pause-tx"), None, "left the tester's NIC"),
}


@pytest.mark.parametrize("fault", TESTER_FAULTS)
def test_a_fault_of_the_tester_fails_no_switch(fault):
    arguments, tester, words = TESTER_FAULTS[fault]
    results = in_parallel(
        lambda seed: verify_drawn(seed, "--duration", "50us", *arguments, tester=tester),
        range(draw_count(2)))
    assert sum((rows(result, "fail") for result in results), []) == []
    assert any(words in row for result in results for row in rows(result, "inconclusive"))


@pytest.mark.parametrize("stall", ["1ms, stall_every: 900ms", "20us, stall_every: 110us"])
def test_a_rare_stall_costs_a_retry_and_a_short_one_more_slack(stall):
    switch = changed_policy(("trust: dscp", f"model: {{tester: {{stall: {stall}}}}}"))
    verify(switch, "--ports", 3, "--only", "dscp-map,watchdog")


@pytest.mark.parametrize("change, checks", [
    (("    lossless: true\n", ""), "dscp-map,pfc-thresholds,incast"),
    (("priority: 3", "priority: 4"), "dscp-map"),
    (("xoff: 584832", "xoff: 800000"), "pfc-thresholds,microburst"),
    (("buffer: 1114176", "buffer: 600000"), "pfc-thresholds"),
    (("kmin: 150KiB", "kmin: 300KiB"), "ecn-curve"),
])
def test_without_pause_frames_incast_still_finds_faults(change, checks):
    result = verify("ai-fabric-400g", "--switch", changed_policy(change), "--nic", "no-pause-tx",
                    "--ports", 4, "--only", checks, status=1)
    assert {row.split()[0] for row in rows(result, "fail")} == set(checks.split(","))


def modelled(keys):
    return changed_policy(("trust: dscp", f"model: {{{keys}}}"))


def test_a_late_tester_s_rush_into_a_slower_port_is_not_the_switch_s_fault():
    switch = modelled("ports: [{name: b, speed: 100G}], tester: {stall: 60us, stall_every: 10ms}")
    verify(switch, "--ports", 2, "--only", "line-rate", "--duration", "12ms")


def test_a_nic_that_is_slower_than_its_link_still_measures_the_thresholds():
    result = verify(modelled("tester: {speed: 300G}"), "--ports", 4, "--nic", "no-pause-tx",
                    "--only", "pfc-thresholds,microburst")
    assert row_of(result, "pfc-thresholds", "roce")["measured"]["xoff_bytes"] == pytest.approx(
        584832, rel=0.02)


def test_a_descriptor_with_each_frame_and_an_unmarked_head_are_allowed_for():
    result = verify(modelled("cell: 96, overhead: 40, unmarked: 40"), "--ports", 5,
                    "--only", "pfc-thresholds,ecn-curve")
    for name, key, truth in (("pfc-thresholds", "xoff_bytes", 584832),
                             ("ecn-curve", "kmax_bytes", 3072000)):
        assert row_of(result, name, "roce")["measured"][key] == pytest.approx(truth, rel=0.015)


def test_nics_that_cannot_be_set_claim_nothing_of_the_pauses_that_they_cannot_see():
    result = verify(modelled("tester: {fixed_qos: true}"), "--ports", 3, "--duration", "20us")
    lossy = row_of(result, "incast", "default")
    assert lossy["measured"]["pause_frames"] is None and "PFC off" in lossy["unseen"]
    assert "--configure-nic" in row_of(result, "pfc-thresholds", "roce")["unseen"]


def test_an_mtu_beyond_the_tester_s_is_tried_as_far_as_it_goes():
    result = verify(changed_policy(("mtu: 9216", "mtu: 16000")), "--ports", 2,
                    "--only", "reachability")
    assert "above 9,578 B" in row_of(result, "reachability")["unseen"]


def test_a_slow_response_is_timed_to_well_within_a_microsecond():
    times = [row_of(document("verify", modelled(f"faults: {{pause_delay: {delay}ns}}"),
                             "--ports", 2, "--only", "pfc-honour"), "pfc-honour", "roce")
             for delay in (1500, 2100, 2400)]
    assert [row["verdict"] for row in times] == ["inconclusive", "fail", "fail"]
    assert [row["measured"]["response_ns"] for row in times] == pytest.approx(
        [1500, 2100, 2400], abs=100)


def test_a_switch_that_only_sends_pauses_is_found_to_be_lossless():
    result = document("discover", "--switch", modelled("faults: {ignores_pfc: true}"), "--ports", 3)
    assert [keys["priority"] for keys in result["policy"]["classes"] if keys["lossless"]] == [3]
    assert "pfc-one-way" in {finding["id"] for finding in result["findings"]}
