"""What the fake mlx5's counters do to a verdict: only the switch's faults may fail it."""

import pytest

from fake_host import FakeHost
from harness import POLICY, check, findings, profile, total

FLOW = "frame: 126, rate: 20000pps"
EVERY = 10


def judged(status, flow=FLOW, **settings):
    return FakeHost(**settings).run(profile(flow, duration="100ms"), *POLICY, status=status)


def test_loss_that_no_counter_explains_fails_the_switch():
    result = judged((1,), b=dict(drop_every=EVERY, unlisted=",rx_prio3_marked,"))
    assert check(result, "lossless")["verdict"] == "fail"
    assert total(result, "lost") == total(result, "sent") // EVERY
    counters = result["ports"][1]["counters"]
    assert (counters["rx_prio3_marked"], counters["rx_prio2_marked"]) == (None, 0)
    assert counters["rx_prio3_packets"] == total(result, "sent")


@pytest.mark.parametrize("counter, finding", [
    ("imissed", "tester-drops"),
    ("rx_discards_phy", "tester-drops"),
    ("rx_prio%u_buf_discard", "tester-drops"),
    ("outbound_pci_buffer_overflow", "tester-drops"),
    ("rx_crc_errors_phy", "cable-errors"),
    ("rx_pcs_symbol_err_phy", "cable-errors"),
], ids=["ring", "port-buffer", "host-buffer", "pcie", "crc", "fec"])
def test_loss_in_the_tester_or_on_its_cable_is_inconclusive(counter, finding):
    result = judged((3,), b=dict(drop_every=EVERY, drop_counter=counter))
    assert total(result, "lost") > 0
    assert check(result, "lossless")["verdict"] == "inconclusive"
    assert finding in findings(result)


def test_a_port_without_its_buffers_drop_counter_cannot_fail_the_switch():
    result = judged((3,), b=dict(drop_every=EVERY, drop_counter="rx_discards_phy",
                                 unlisted=",rx_discards_phy,"))
    assert "cannot tell whether it dropped them" in check(result, "lossless")["reason"]


@pytest.mark.parametrize("marks_itself, verdict", [(0, "pass"), (1, "inconclusive")])
def test_only_the_switchs_marks_are_credited_to_it(marks_itself, verdict):
    result = judged((3,), b=dict(mark_every=EVERY, marks_itself=marks_itself))
    assert total(result, "ce") == total(result, "sent") // EVERY
    assert check(result, "ecn-marking")["verdict"] == verdict
    assert ("nic-marks" in findings(result)) == bool(marks_itself)


def test_counters_keep_their_names_when_dcbx_moves_pfc_to_another_priority():
    """The driver's list keeps its length, and has other names in the same places."""
    result = judged((3,), a=dict(dcbx_at_ns=1, dcbx_pfc=1 << 4))
    assert result["ports"][0]["counters"]["rx_prio3_pause"] is None
    assert result["pauses"] == []


@pytest.mark.parametrize("up_at_ns", [0, 30_100_000], ids=["for-good", "between-two-looks"])
def test_a_link_that_drops_is_reported_with_its_time(up_at_ns):
    result = judged((3,), b=dict(link_down_at_ns=30_000_000, link_up_at_ns=up_at_ns))
    assert result["ports"][1]["link_down_ns"] >= 30_000_000
    assert "link-down" in findings(result)
    assert check(result, "lossless")["verdict"] == "inconclusive"


def test_frames_that_a_nic_never_sent_are_not_the_switchs_loss():
    result = judged((3,), a=dict(stops_sending_at_ns=20_000_000))
    assert total(result, "lost") > 0
    assert "still held frames" in check(result, "lossless")["reason"]
    assert "tester-drops" in findings(result)


@pytest.mark.parametrize("condition", ["0", "'> 0'"])
def test_a_nics_own_marks_settle_no_expectation(condition):
    host = FakeHost(b=dict(mark_every=EVERY, marks_itself=1))
    result = host.run(profile(f"{FLOW}, expect: {{ce: {condition}}}", duration="100ms"),
                      status=(3,))
    assert "own NIC marked" in check(result, "expect")["reason"]


def test_loss_after_dcbx_turned_the_senders_pfc_off_does_not_fail_the_switch():
    result = judged((3,), a=dict(dcbx_at_ns=1, dcbx_pfc=1 << 4), b=dict(drop_every=EVERY))
    assert "not known to obey" in check(result, "lossless")["reason"]
