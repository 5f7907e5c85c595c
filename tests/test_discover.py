"""`discover` is held against the policies of switches that it cannot see."""

import json
from pathlib import Path

import pytest

from harness import changed_policy, findings, invoke, write
from switches import document, draw_count, draw_switch, in_parallel, rows, verify, write_policy

THREE_FRAMES = 3 * 4158


def by_codes(policy):
    key = policy.get("trust", "dscp")
    taken = {code for keys in policy["classes"] if keys[key] != "other" for code in keys[key]}
    others = set(range(64 if key == "dscp" else 8)) - taken
    return {frozenset(others if keys[key] == "other" else keys[key]): keys
            for keys in policy["classes"]}


def number(value):
    return float(value.rstrip("%ms")) if isinstance(value, str) else value


def misses(found, hidden, limits):
    """Each limit is a part of the value, and a least distance."""
    for key, (part, least) in limits.items():
        if key not in found or (abs(number(found[key]) - number(hidden[key]))
                                > max(part * number(hidden[key]), least)):
            yield f"{key} is {found.get(key)}, not {hidden[key]}"


def class_differences(found, hidden, weight_scale):
    for key in ("lossless", "strict"):
        if found[key] != hidden.get(key, False):
            yield f"{key} is {found[key]}"
    if found.get("rewrite_dscp") != hidden.get("rewrite_dscp"):
        yield f"rewrite_dscp is {found.get('rewrite_dscp')}"
    if "weight" in hidden:
        yield from misses(found, {"weight": hidden["weight"] * weight_scale}, {"weight": (0, 2)})
    if hidden.get("lossless"):
        yield from misses(found, hidden, {"priority": (0, 0)})
        yield from misses(found.get("pfc", {}), hidden["pfc"],
                          {"xoff": (0.02, 0), "buffer": (0.02, 0), "xon": (0.05, THREE_FRAMES)})
    if "ecn" in hidden:
        yield from misses(found.get("ecn", {}), hidden["ecn"], {
            "kmin": (0.05, THREE_FRAMES), "kmax": (0.05, THREE_FRAMES), "pmax": (0.1, 0)})
    elif "ecn" in found:
        yield "there is an ECN curve"


def within_reach(hidden, senders=7):
    """A queue gets no deeper than its senders' buffers, which dynamic thresholds shrink."""
    shrinks = "alpha" in hidden.get("model", {})
    for keys in hidden["classes"]:
        each = keys.get("pfc", {}).get("buffer", 0) - shrinks * keys.get("pfc", {}).get("xoff", 0)
        if "ecn" in keys and keys["ecn"]["kmax"] > 0.85 * senders * each:
            keys["ecn"]["kmax"] = max(int(0.85 * senders * each), 2 * keys["ecn"]["kmin"])
    return hidden


def differences(found, hidden):
    found_classes, hidden_classes = by_codes(found), by_codes(hidden)
    if set(found_classes) != set(hidden_classes):
        return [f"the classes are {[sorted(codes) for codes in found_classes]}"]
    scale = 100 / sum(keys.get("weight", 0) for keys in hidden["classes"])
    wrong = [f"{keys['name']}: {difference}" for codes, keys in hidden_classes.items()
             for difference in class_differences(found_classes[codes], keys, scale)]
    wrong += misses(found, hidden, {"mtu": (0, 0)})
    watchdog = found.get("watchdog", {})
    if watchdog.get("action") != hidden.get("watchdog", {}).get("action"):
        wrong.append(f"the watchdog is {watchdog}")
    elif watchdog:
        times = {key: float(text[:-2]) / (1000 if text.endswith("us") else 1)
                 for key, text in watchdog.items() if key != "action"}
        wrong += misses(times, hidden["watchdog"], {"detect": (0.1, 1), "restore": (0.1, 1)})
    return wrong


def test_random_hidden_switches_are_found():
    def try_seed(seed):
        hidden = within_reach(draw_switch(seed)[0])
        result = document("discover", "--switch", write_policy(f"{seed}.yaml", hidden),
                          "--seed", seed, statuses=(0,))
        return [f"seed {seed}: {text}" for text in differences(result["policy"], hidden)]
    assert sum(in_parallel(try_seed, range(draw_count(4))), []) == []


@pytest.fixture
def quick_switch():
    return changed_policy(("pmax: 7%", "pmax: 50%"), ("100ms, restore: 100ms", "5ms, restore: 8ms"))


def test_verify_accepts_both_forms_of_what_discover_prints(quick_switch):
    finished = invoke("discover", "--switch", quick_switch, "--ports", 4, "-o", "out")
    assert finished.returncode == 0 and "embedded model" in finished.stdout
    assert Path("out/discovered.yaml").read_text() == finished.stdout
    as_json = json.loads(Path("out/result.json").read_text())["policy"]
    for policy in (write("found.yaml", finished.stdout), write_policy("found.json", as_json)):
        result = verify(policy, "--switch", quick_switch, "--ports", 4, "--duration", "20us")
        assert len(rows(result, "pass")) == len(result["checks"])
        assert result["coverage"]["uncovered"] == []


def test_two_ports_show_kmin_and_the_slope_and_say_why_not_kmax(quick_switch):
    result = document("discover", "--switch", quick_switch, "--ports", 2, statuses=(0,))
    roce, cnp, default = result["policy"]["classes"]
    assert (roce["dscp"], cnp["dscp"], default["dscp"]) == ([26], [48], "other")
    assert (roce["weight"], cnp["strict"], default["weight"]) == (50, True, 50)
    assert set(roce["ecn"]) == {"kmin"} and abs(roce["ecn"]["kmin"] - 153600) < THREE_FRAMES
    assert any("Kmax and Pmax" in finding["message"] for finding in result["findings"])


def test_a_nic_that_sends_no_pause_still_finds_thresholds_by_incast(quick_switch):
    result = document("discover", "--switch", quick_switch, "--nic", "no-pause-tx", statuses=(0,))
    roce = result["policy"]["classes"][0]
    assert (roce["dscp"], roce["priority"], roce["lossless"]) == ([26], 3, True)
    assert roce["pfc"] == pytest.approx({"xoff": 584832, "buffer": 1114176}, rel=0.02)
    assert "watchdog" not in result["policy"] and findings(result) == {"not-measured"}


def test_with_no_means_to_congest_it_claims_nothing_lossless_and_exits_3():
    result = document("discover", "--nic", "no-pause-tx", "--ports", 2, statuses=(3,))
    assert not any(keys["lossless"] for keys in result["policy"]["classes"])
    assert any("which classes are lossless" in finding["message"] for finding in result["findings"])
