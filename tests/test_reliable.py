"""Reliable connections, held against a go-back-N responder that knows only what tshark decodes."""

import collections
import json

import pytest
from scapy.contrib.roce import BTH
from scapy.layers.l2 import Ether
from scapy.utils import RawPcapReader

from harness import (POLICY, changed_policy, findings, invoke, profile, refusal, run, total,
                     tshark, write_testbed)
from namespace import routed_port
from test_threads import lcore_counts, many_cpus, run_sanitized  # noqa: F401

CAPTURE = ("--capture", "out.pcapng", "--snaplen", 128)
PSNS = 2**24
FIRST_PSN = PSNS - 40
READ, ACK, CNP = 12, 17, 129
STARTS, ENDS = {0, 4, 5, 6, 10, 11}, {2, 3, 4, 5, 8, 9, 10, 11, 15, 16}
RESPONSES = {13, 14, 15, 16}
EXTRA_HEADER_BYTES = {3: 4, 5: 4, 6: 16, 9: 4, 10: 16, 11: 20, 13: 4, 15: 4, 16: 4}
SEQUENCE_NAK = 0x60
MIXED = "[0, 1, 1024, 1025, 9000]"
NO_WATCHDOG = ("watchdog: {detect: 100ms, restore: 100ms, action: drop}", "")

Frame = collections.namedtuple("Frame", "qp opcode psn payload_bytes length syndrome msn")


def lossy(share):
    return "--switch", changed_policy(("mtu: 9216", f"model: {{faults: {{loss: {share}}}}}"))


def captured_frames():
    """Their PSNs count from FIRST_PSN."""
    names = ("bth.destqp", "bth.opcode", "bth.psn", "bth.padcnt", "reth.dmalen", "aeth.syndrome",
             "aeth.msn")
    for row in tshark("out.pcapng", "udp.length", *(f"infiniband.{name}" for name in names),
                      where="infiniband"):
        udp_bytes, qp, opcode, psn, pad, *rest = (int(cell, 0) if cell else None for cell in row)
        payload_bytes = udp_bytes - 24 - EXTRA_HEADER_BYTES.get(opcode, 0) - pad
        yield Frame(qp, opcode, (psn - FIRST_PSN) % PSNS, payload_bytes, *rest)


class Connection:
    """Both ends of one QP, as the InfiniBand specification has them."""

    def __init__(self, mtu):
        self.mtu = mtu
        self.expected = self.acked = self.expected_response = 0
        self.gaps, self.naks, self.is_in_gap = [], [], False
        self.requests, self.reads = {}, collections.deque()
        self.messages_before, self.sizes, self.partial = {0: 0}, [], None

    def take(self, frame):
        if frame.opcode == ACK:
            self.take_answer(frame)
        elif frame.opcode in RESPONSES:
            self.take_response(frame)
        elif frame.opcode != CNP:
            self.take_request(frame)

    def take_request(self, frame):
        assert self.requests.setdefault(frame.psn, frame) == frame, "it changed when sent again"
        if frame.psn > self.expected and not self.is_in_gap:
            self.gaps.append(self.expected)
            self.is_in_gap = True
        if frame.psn != self.expected:
            return
        self.is_in_gap = False
        if frame.opcode == READ:
            self.reads.append(frame.length)
            self.expected += max(1, -(-frame.length // self.mtu))
        else:
            assert (frame.opcode in STARTS) == (self.partial is None)
            self.add_payload(frame, frame.length)
            self.expected += 1
        self.messages_before[self.expected] = len(self.sizes) + len(self.reads)

    def take_response(self, frame):
        assert frame.psn < self.expected
        if frame.psn == self.expected_response:
            self.add_payload(frame, self.reads[0])
            self.acked = self.expected_response = frame.psn + 1
            if self.partial is None:
                self.reads.popleft()

    def add_payload(self, frame, stated_bytes):
        so_far, stated_bytes = self.partial or (0, stated_bytes)
        self.partial = (so_far + frame.payload_bytes, stated_bytes)
        if frame.opcode in ENDS:
            assert stated_bytes in (None, so_far + frame.payload_bytes)
            self.sizes.append(so_far + frame.payload_bytes)
            self.partial = None
        else:
            assert frame.payload_bytes == self.mtu

    def take_answer(self, frame):
        if frame.syndrome == SEQUENCE_NAK:
            self.naks.append(frame.psn)
        else:
            assert frame.syndrome < 0x20
            assert frame.msn == self.messages_before[frame.psn + 1]
            self.acked = max(self.acked, frame.psn + 1)


def assert_all_complete_once(result, count, mtu=1024):
    """Returns the sizes of the messages."""
    connections = collections.defaultdict(lambda: Connection(mtu))
    for frame in captured_frames():
        connections[frame.qp].take(frame)
    for qp in connections.values():
        assert qp.acked == qp.expected > PSNS - FIRST_PSN
        assert qp.partial is None and not qp.reads
        assert len(set(qp.naks)) == len(qp.naks) and set(qp.naks) <= set(qp.gaps)
    flow = result["flows"][0]
    sizes = [size for qp in connections.values() for size in qp.sizes]
    assert len(sizes) == count and flow["rc"]["failed_qps"] == 0
    assert message_counts(flow) == [count] * 3
    assert sum(len(qp.naks) for qp in connections.values()) == flow["rc"]["naks"]
    return sizes


def message_counts(flow):
    return [flow["messages"][key] for key in ("posted", "completed", "delivered")]


@pytest.mark.parametrize("seed, op, message, sizes", [
    (1, "write", 5000, {5000}), (2, "write", 2, {2}), (3, "send", 5000, {5000}),
    (4, "send-imm", 0, {0}), (5, "read", 5000, {5000}), (6, "read", 2, {2}),
    *((seed, op, MIXED, {0, 1, 1024, 1025, 9000})
      for seed, op in enumerate(["write", "write-imm", "send", "read", "read"], 7)),
])
def test_under_loss_every_message_completes_once_and_in_order(seed, op, message, sizes):
    path = profile(f"op: {op}, message: {message}, mtu: 1024, qps: 3, messages: 600, "
                   f"psn: {FIRST_PSN}, rc: {{timeout: 50us, window: 32, ack_every: 2}}",
                   duration="100ms")
    result = run(path, *lossy("3%"), "--seed", seed, *CAPTURE)
    assert set(assert_all_complete_once(result, 600)) == sizes
    flow = result["flows"][0]
    assert flow["rc"]["naks"] > 0 and flow["rc"]["retransmitted"] > 0
    replies = sum(flow["rc"][f"{kind}_sent"] - flow["rc"][kind]
                  for kind in ("acks", "naks", "reads"))
    assert flow["sent"] - flow["received"] + replies == result["model"]["dropped"]
    assert ("replies-lost" in findings(result)) == (replies > 0)

    analyzed = json.loads(invoke("analyze", "--json", "out.pcapng").stdout)["totals"]
    assert analyzed["naks"] == result["totals"]["naks"] == flow["rc"]["naks"]
    assert (analyzed["retransmitted"], analyzed["copies"]) == (result["totals"]["retransmitted"], 0)


def test_tshark_decodes_every_reply_and_scapy_computes_the_same_icrcs():
    keys = "mtu: 256, messages: 40, cc: dcqcn, ecn: ce, rc: {timeout: 50us, ack_every: 2}"
    path = profile(f"message: 1001, {keys}", f"op: read, message: [9, 1001], {keys}",
                   duration="1s")
    run(path, *lossy("4%"), "--capture", "out.pcap")
    rows = tshark("out.pcap", "infiniband.bth.opcode", "infiniband.aeth.syndrome.opcode")
    assert {(int(opcode), kind) for opcode, kind in rows} == {
        (6, ""), (7, ""), (8, ""), (READ, ""), (13, "0"), (14, ""), (15, "0"), (16, "0"),
        (ACK, "0"), (ACK, "3"), (CNP, "")}
    assert tshark("out.pcap", "frame.number",
                  where="ip.checksum.status != 1 || (_ws.malformed && udp.length > 1000)") == []
    for data, _ in RawPcapReader("out.pcap"):
        packet = Ether(data)
        packet[BTH].icrc = None
        assert bytes(packet) == data


@pytest.mark.parametrize("keys, frames", [
    ("message: 1MiB, rc: {window: 1}", 1), ("message: 1MiB, rc: {window: 10}", 10),
    ("message: 8192, rc: {depth: 3}", 6), ("op: read, message: 8192, rc: {depth: 2}", 4),
    ("op: read, message: 8192, rc: {window: 8}", 8),
])
def test_the_window_and_the_depth_bound_what_a_round_trip_carries(keys, frames):
    switch = changed_policy(("mtu: 9216", "model: {latency: 50us}"))
    flow = run(profile(keys, duration="1ms"), "--switch", switch)["flows"][0]
    assert flow["sent"] == flow["received"] == 10 * frames


@pytest.mark.parametrize("keys", ["rc: {window: 40}", "rc: {ack_every: 7}",
                                  "cc: dcqcn, dcqcn: {rpg_max_rate: 9G}"])
def test_middle_frames_that_go_together_are_those_that_would_go_one_by_one(keys):
    """A sender that may misbehave decides about each frame, though this one never does."""
    def frames(misbehaviour):
        flow = f"transport: rc, qps: 5, mtu: 256, message: [9000, 30000], {keys}{misbehaviour}"
        result = run(profile(flow, duration="150us"), *lossy("0.2%"), *CAPTURE)
        assert result["flows"][0]["rc"]["retransmitted"] > 0
        return [(data, at) for data, at in RawPcapReader("out.pcapng")]

    together = frames("")
    assert len(together) > 2000 and together == frames(", misbehave: {bad_psn: 0.0000001%}")


def test_a_lone_message_completes_in_one_round_trip():
    switch = changed_policy(("mtu: 9216", "model: {cable: 100m, latency: 1us}"))
    path = profile("op: send, message: 4096, rate: 10kpps, transport: rc")
    completion = run(path, "--switch", switch)["flows"][0]["messages"]["completion_ns"]
    on_the_way_ns = 2 * (4178 + 86) * 8 / 400 + 4 * 500 + 2 * 1000
    assert on_the_way_ns <= completion["min"] <= completion["max"] <= on_the_way_ns + 2000


@pytest.mark.parametrize("op", ["write", "read"])
@pytest.mark.parametrize("retries", [0, 3])
def test_a_dead_path_ends_each_qp_after_its_retries(op, retries):
    path = profile(f"op: {op}, qps: 2, rc: {{retries: {retries}, window: 16}}", duration="1h")
    result = run(path, *lossy("100%"), "--fail-on", "error", status=1)
    flow = result["flows"][0]
    assert "retries-exhausted" in findings(result)
    assert (flow["rc"]["failed_qps"], flow["rc"]["timeouts"]) == (2, 2 * (retries + 1))
    assert flow["messages"]["completed"] == 0


@pytest.mark.parametrize("keys, pausing", [("op: write", "b"), ("op: write", "a"),
                                           ("op: read", "a"), ("op: read", "b")])
def test_an_endless_pause_of_data_or_of_answers_ends_the_qps(keys, pausing):
    path = profile(f"{keys}, qps: 4, rc: {{timeout: 1ms}}", duration="3s",
                   extra=f"pauses: {{from: {pausing}, priorities: 3}}")
    result = run(path, "--switch", changed_policy(NO_WATCHDOG), "--speed", "10G")
    assert "retries-exhausted" in findings(result)
    assert result["flows"][0]["rc"]["failed_qps"] == 4


@pytest.mark.parametrize("op", ["all-reduce", "all-to-all"])
def test_a_failed_qp_ends_its_whole_collective(op):
    with open("profile.yaml", "w") as file:
        file.write(f"duration: 1h\nflows: [{{name: job, from: [a, b, c], op: {op}, "
                   "iterations: 1000, rc: {retries: 0, timeout: 100us}}]")
    result = run("profile.yaml", *lossy("0.1%"))
    assert {"retries-exhausted", "collective-unfinished"} <= findings(result)
    assert result["duration_ns"] < 1e9


@pytest.mark.parametrize("keys", ["transport: rc", "cc: dcqcn", "rc: {window: 3}"])
@pytest.mark.parametrize("qps, frames", [(1, 1), (7, 5), (7, 8), (7, 1000)])
def test_a_limit_of_frames_is_exact(keys, qps, frames):
    result = run(profile(f"{keys}, qps: {qps}, frames: {frames}"))
    assert total(result, "sent") == total(result, "received") == frames
    assert findings(result) == set()


@pytest.mark.parametrize("keys", ["transport: rc", "transport: open", "transport: rc, op: read",
                                  "transport: rc, pace: messages"])
@pytest.mark.parametrize("messages", [1, 100])
def test_a_limit_of_messages_is_exact(keys, messages):
    result = run(profile(f"{keys}, qps: 7, message: 9000, messages: {messages}"))
    assert message_counts(result["flows"][0])[:2] == [messages] * 2
    assert total(result, "received") == 3 * messages and findings(result) == set()


def test_too_short_a_run_for_its_messages_says_so():
    result = run(profile("transport: rc, messages: 1000", duration="100us"))
    assert findings(result) == {"messages-not-reached"}


@pytest.mark.parametrize("op", ["write", "read"])
@pytest.mark.parametrize("keys", [
    "rate: 1kpps", "rate: 100M, qps: 16", "rate: 100M, burst: 10", "rate: 100M, arrivals: poisson",
    "rate: 10G, duration: 20us, every: 5ms", "rate: 100M, pace: messages",
    "dcqcn: {rpg_max_rate: 100}", "rate: 1kpps, qps: 4, pace: messages",
])
def test_a_slow_sender_does_not_time_itself_out(op, keys):
    path = profile(f"op: {op}, message: 64KiB, {keys}, rc: {{timeout: 100us}}", duration="50ms")
    result = run(path)
    flow = result["flows"][0]
    assert (flow["rc"]["timeouts"], flow["rc"]["retransmitted"]) == (0, 0)
    assert flow["received"] == flow["sent"] > 16 and findings(result) <= {"long-tail"}


@pytest.mark.parametrize("fault", ["bad_icrc", "bad_psn"])
@pytest.mark.parametrize("keys", ["transport: open", "rc: {timeout: 50us}",
                                  "op: read, rc: {timeout: 50us}"])
def test_a_sender_s_own_faults_do_not_fail_the_switch(fault, keys):
    path = profile(f"{keys}, message: 9000, messages: 500, misbehave: {{{fault}: 2%}}",
                   duration="50ms")
    result = run(path, *POLICY, status=3)  # without congestion, losslessness is untested
    flow = result["flows"][0]
    assert flow["lost"] == 0 and "fail" not in {check["verdict"] for check in result["checks"]}
    assert flow["messages"]["completed"] == 500 and flow["misbehaved"][fault] > 10
    assert result["totals"]["icrc_bad"] == flow["misbehaved"]["bad_icrc"]
    assert "open" in keys or flow["rc"]["retransmitted"] > 0


def real_time_flow(op):
    """Its retries outlast any stall of the host."""
    return profile(f"op: {op}, message: {MIXED}, mtu: 1024, qps: 4, messages: 200, rate: 10kpps, "
                   f"psn: {FIRST_PSN}, cc: dcqcn, rc: {{timeout: 20ms, retries: 255, window: 16}}",
                   duration="60s")


def test_messages_complete_under_loss_on_the_real_clock():
    result = run(real_time_flow("write"), "--realtime", "--speed", "1G", *lossy("2%"))
    assert message_counts(result["flows"][0]) == [200] * 3 and result["model"]["dropped"] > 0


@pytest.mark.parametrize("op, lcores", [("read", 1), ("send", 2)])
def test_messages_complete_through_a_router_that_drops_and_marks(
        router, many_cpus, op, lcores):  # noqa: F811
    """Several lcores for each role run under ThreadSanitizer."""
    router.add_rules("inet", "udp dport 4791 numgen inc mod 97 7 counter drop",
                     "udp length > 1000 numgen inc mod 50 3 ip ecn set ce counter")
    roles = f", generators: {lcores}, analyzers: {lcores}"
    testbed = write_testbed(routed_port(0, "ta") + roles, routed_port(1, "tb") + roles)
    arguments = (real_time_flow(op), "--testbed", testbed)
    if lcores == 1:
        result = run(*arguments, prefix=router)
    else:
        result = run_sanitized([*router, *many_cpus], *arguments)
        assert [lcore_counts(port) for port in result["ports"]] == [(2, 2)] * 2
    flow = result["flows"][0]
    dropped, marked = router.rule_counts()
    assert message_counts(flow) == [200] * 3 and flow["rc"]["retransmitted"] > 0
    assert dropped > 0 and flow["ce"] == marked >= flow["dcqcn"]["cnps_sent"] > 0
    assert flow["dcqcn"]["rate_cuts"] > 0


@pytest.mark.parametrize("group, knob, value", [
    ("rc", "window", 0), ("rc", "window", 2**22 + 1), ("rc", "depth", 0), ("rc", "ack_every", 0),
    ("rc", "timeout", "1us"), ("rc", "timeout", "6s"), ("rc", "retries", 256),
    ("rc", "retries", -1), ("misbehave", "bad_icrc", "101%"), ("dcqcn", "preset", "timely"),
    ("dcqcn", "rpg_time_reset", 0), ("dcqcn", "rpg_byte_reset", 63), ("dcqcn", "rpg_gd", 16),
    ("dcqcn", "rpg_threshold", 32), ("dcqcn", "rpg_min_rate", 0), ("dcqcn", "rpg_max_rate", 0.5),
    ("dcqcn", "rpg_ai_rate", "5%"), ("dcqcn", "rpg_min_dec_fac", 101), ("dcqcn", "dce_tcp_g", 1024),
    ("dcqcn", "dce_tcp_rtt", 0), ("dcqcn", "initial_alpha_value", 1025), ("dcqcn", "cnp_dscp", 64),
    ("dcqcn", "cnp_802p_prio", 8), ("dcqcn", "min_time_between_cnps", -4),
])
def test_a_knob_out_of_range_is_refused_with_its_line(group, knob, value):
    message = refusal(profile(f"{group}: {{\n      {knob}: {value}}}"))
    assert "profile.yaml:5:" in message and knob in message
