"""Real captures, against the counts of tshark and of the hosts and bridges that made them."""

import csv

import pytest

from captures import analyze, refused, warnings
from harness import CORPUS, findings, require, tshark

# Pairs of captures: what the bridge between them dropped each way, and marked.
INJECTED = {"loss_write_mid": (2, 0, 0), "k612_asymqpn_loss_write_mid": (2, 0, 0),
            "loss_write_tail": (1, 0, 0), "loss_write_ack": (0, 1, 0), "loss_read_req": (1, 0, 0),
            "loss_read_resp": (0, 2, 0), "write_v4_ce": (0, 0, 6)}
ASYMMETRIC = {"mlx_cm_write_dscp26", "mlx_cm_read_write_padded", "mlx_multiqp_capture_drops",
              "mirror_rc_write_padded_sport_rewritten", "mirror_mlx_dc_small", "rxe_rping_stall"}


@pytest.fixture(autouse=True)
def has_corpus():
    require(CORPUS.is_dir(), "needs the capture corpus beside the checkout")


def found(name):
    return next(CORPUS.glob(f"*/{name}.pcap*"))


def ways(result):
    return [way for connection in result["connections"] for way in connection["directions"]]


def test_every_total_is_as_expected_and_only_real_faults_are_warned_of():
    with open(CORPUS / "expected.tsv") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            path = CORPUS / row.pop("file")
            result = analyze(path)
            expected = {key: int(value) for key, value in row.items() if value}
            assert {key: result["totals"][key] for key in expected} == expected, path
            faults = {"dscp-asymmetric": path.stem in ASYMMETRIC, "loss": "loss_" in path.stem,
                      "stalled": "stall" in path.stem,
                      "ce-without-cnp": "ce.responder" in path.stem}
            assert warnings(result) == {name for name in faults if faults[name]}, path


@pytest.mark.parametrize("name, oddities, words", [
    ("mlx_multiqp_capture_drops", {"capture-gaps"}, "the capture missed them"),
    ("mirror_rc_write_padded_sport_rewritten", {"capture-rewrote"}, "53427"),
    ("mirror_mlx_dc_small", {"capture-rewrote"}, "63484"),
    ("mirror_uccl_truncated_243", {"capture-rewrote", "capture-truncated"}, "61510"),
])
def test_a_mirror_s_oddity_is_not_blamed_on_the_network(name, oddities, words):
    told = analyze(found(name))["findings"]
    assert {finding["id"] for finding in told if finding["cause"] == "capture"} == oddities
    assert "network" not in {finding["cause"] for finding in told}
    assert any(words in finding["message"] for finding in told)


@pytest.mark.parametrize("name", INJECTED)
def test_two_captures_show_exactly_what_the_bridge_did(name):
    near, far = found(f"{name}.requester"), found(f"{name}.responder")
    for upstream, downstream, first_at in ((near, far, "upstream"), (far, near, "downstream")):
        between = analyze("--upstream", upstream, "--downstream", downstream)["between"]
        out, back = sorted(between["paths"], key=lambda path: path["from"])
        assert (out["dropped"], back["dropped"], between["marked"]) == INJECTED[name]
        assert out["first_at"] == first_at != back["first_at"]
        assert between["missed_by_capture"] == between["not_compared"] == 0
        assert 0 <= between["delay_ns"]["min"] <= between["delay_ns"]["max"] < 100_000


def test_the_dropped_frames_are_those_that_the_bridge_counted_to():
    near = found("loss_write_mid.requester")
    result = analyze("--upstream", near, "--downstream", found("loss_write_mid.responder"))
    requests = [int(number) for number, in tshark(near, "frame.number", where="ip.src==192.0.2.1")]
    assert result["between"]["paths"][0]["dropped_frames"] == [requests[7], requests[61]]


@pytest.mark.parametrize("name, causes, sizes", [
    ("loss_write_mid", {"nak": 30}, (20, 5001)), ("loss_write_ack", {"timeout": 3}, (5, 3001)),
    ("loss_write_tail", {"timeout": 3}, (5, 3001)), ("loss_read_req", {"nak": 4}, (20, 5001)),
    ("loss_read_resp", {"read_gap": 8}, (20, 5001)),
])
def test_resends_have_their_cause_and_each_byte_counts_once(name, causes, sizes):
    for side in ("responder", "requester"):
        out, back = ways(analyze(found(f"{name}.{side}")))
        assert sum(out["messages"].values()) == sizes[0]
        assert out["payload_bytes"] + back["payload_bytes"] == sizes[0] * sizes[1]
    assert {cause: count for cause, count in out["retransmitted_after"].items() if count} == causes


@pytest.mark.parametrize("name, pairing, qps", [
    ("k612_asymqpn_rping_v4", "cm", [{0x24, 0x1a}]),
    ("k612_asymqpn_loss_write_mid.requester", "psn", [{0x25, 0x1b}]),
    ("write_v4_mtu4096_4qp", "psn", [{0x13}, {0x14}, {0x15}, {0x16}]),
    ("mlx_multiqp_capture_drops", "psn", [{0x117 + qp, 0x147 + qp} for qp in range(16)]),
])
def test_directions_are_paired(name, pairing, qps):
    connections = analyze(found(name))["connections"]
    assert {connection["paired_by"] for connection in connections} == {pairing}
    assert sorted(({way["qp"] for way in connection["directions"]} for connection in connections),
                  key=min) == qps


def test_each_filter_shows_its_frame_in_real_captures():
    for name in ("crafted", "mlx_rocev1_and_v2_mixed", "pause_8023x_with_fcs"):
        for finding in analyze(found(name))["findings"]:
            if "frame" in finding:
                shown = tshark(found(name), "frame.number", where=finding["filter"])
                assert (str(finding["frame"]),) in shown, finding


def test_dcbx_is_decoded():
    hosts = analyze(found("lldp_dcbx_pfc"))["neighbours"]
    assert [host["pfc"] for host in hosts] == [[2, 4, 5]] * 2
    switch, = analyze(found("lldp_dcbx_switch_app_priority"))["neighbours"]
    assert (switch["system"], switch["pfc"]) == ("leaf0b", [4])
    assert switch["applications"] == [{"selector": "port", "protocol": 3260, "priority": 4}]
    assert analyze(found("lldp_dcbx_ets"))["neighbours"][0]["ets"][1]["percent"] == 50
    assert "dcbx-mismatch" in findings(
        analyze(found("lldp_dcbx_switch_app_priority"), "--policy", "ai-fabric-400g"))


def test_native_infiniband_is_named():
    assert "native InfiniBand" in refused(found("native_infiniband_erf"))
