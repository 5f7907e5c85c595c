"""Linux's Soft-RoCE, in one QEMU guest, is the far end of our reliable connections. Needs root.

Three parties count each run's frames: the program, nftables on the bridge, and rdma_rxe.
"""

import functools
import json
import random
import shlex
import zlib
from collections import namedtuple

import pytest

from guest import boot, bridged_taps, tap_netdev
from harness import ROOT, profile, refusal, run, write_testbed

PEER = ROOT / "build/tests/rdma_peer/rdma_peer"
BUFFER_BYTES = 256 * 1024
BLANK = bytes(BUFFER_BYTES)
NOISE = random.Random(1).randbytes(BUFFER_BYTES)
SEED = 77
OUR_QPN = 0x123
OUR_MAC = "02:00:00:00:00:01"
NEAR_WRAP = 0xfffff0
# A guest that the host holds up must not cause a retransmission.
PATIENT = "timeout: 5s"

Link = namedtuple("Link", "ours theirs gid_prefix")
IPV4 = Link("198.18.0.1", "198.18.0.2", "::ffff:")
IPV6 = Link("2001:db8::1", "2001:db8::2", "")
OUR_PORT = f"device: ta, mac: '{OUR_MAC}', address: [{IPV4.ours}/24, '{IPV6.ours}/64']"
REQUESTS = "iifname sa udp dport 4791"
REPLIES = "iifname tap udp dport 4791"

# The QP is connected before our port exists, so the guest cannot ask for our MAC address.
SET_UP_GUEST = f"""
mkdir /etc/libibverbs.d
echo driver rxe > /etc/libibverbs.d/rxe.driver
mkfifo /tmp/lines
ip -batch - <<END
link set eth0 mtu 4200 up
address add {IPV4.theirs}/24 dev eth0
address add {IPV6.theirs}/64 dev eth0 nodad
neighbour add {IPV4.ours} lladdr {OUR_MAC} dev eth0
neighbour add {IPV6.ours} lladdr {OUR_MAC} dev eth0
END
rdma link add rxe0 type rxe netdev eth0
"""
# Without a lifespan of 0, the kernel serves counters that are up to 10 ms old.
PRINT_COUNTERS = """
cd /sys/class/infiniband/rxe0/ports/1/hw_counters
echo 0 > lifespan
for name in *; do read -r count < $name; echo $name $count; done
"""
START_PEER = """
{command} > /tmp/lines &
echo $! > /tmp/pid
read -r line < /tmp/lines
echo "$line"
"""
# Opening the pipe both ways first keeps a peer that has died from blocking the reader.
STOP_PEER = """
exec 3<> /tmp/lines 4< /tmp/lines 3>&-
read -r pid < /tmp/pid
kill $pid
cat <&4
"""

Wire = namedtuple("Wire", "requests replies lost_requests lost_replies")
Outcome = namedtuple("Outcome", "result flow rc wire rxe memory receives")


@functools.cache
def seeded_bytes():
    """From SplitMix64's definition, to be independent of the program."""
    period = bytearray()
    for step in range(1, 65521 + 1):
        value = (SEED + step * 0x9e3779b97f4a7c15) % 2**64
        value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9 % 2**64
        value = (value ^ value >> 27) * 0x94d049bb133111eb % 2**64
        period.append(1 + (value ^ value >> 31) % 255)
    return bytes(period) * (BUFFER_BYTES // len(period) + 1)


def filled(byte_count):
    return seeded_bytes()[:byte_count] + BLANK[byte_count:]


def remote_arguments(keys, remote, rc=PATIENT):
    path = profile(f"to: peer, {keys}, rate: 2kpps, rc: {{window: 32, {rc}}}, "
                   f"remote: {json.dumps(remote)}", duration="60s", extra=f"seed: {SEED}")
    return path, "--testbed", write_testbed(OUR_PORT)


def drop_rule(frames, places):
    """A set cannot be empty, so it always has a place that no run reaches."""
    chosen = ", ".join(map(str, [*places, 999_999]))
    return f"{frames} numgen inc mod 1000000 {{ {chosen} }} counter drop"


class Bench:
    def __init__(self, inside, guest):
        self.inside = inside
        self.guest = guest

    def ask(self, script):
        """The peer's line, and rxe's counters after it."""
        line, *counters = self.guest.output(script + PRINT_COUNTERS).splitlines()
        return json.loads(line), {name: int(count) for name, count in map(str.split, counters)}

    def lose(self, requests, replies):
        """Each is the places, from 0, of the frames that the bridge drops on their way."""
        self.inside.shell("nft flush ruleset")
        self.inside.add_rules("bridge", f"{REQUESTS} counter", f"{REPLIES} counter",
                              drop_rule(REQUESTS, requests), drop_rule(REPLIES, replies))

    def exchange(self, op, message, messages, *, mtu=1024, psn=1000, link=IPV4, memory=BLANK,
                 receives=0, lost_requests=(), lost_replies=(), misbehave=None, rc=PATIENT,
                 mistaken=None):
        """Runs one flow against a new QP. `mistaken` is a key of `remote` to give wrongly."""
        memory_file = self.guest.folder / "memory"
        memory_file.write_bytes(memory)
        self.lose(lost_requests, lost_replies)
        remote, before = self.ask(START_PEER.format(command=shlex.join(map(str, [
            PEER, memory_file.name, link.gid_prefix + link.theirs, link.gid_prefix + link.ours,
            OUR_QPN, psn, mtu, receives, message]))))
        try:
            remote.update(address=link.theirs, local_qpn=OUR_QPN, psn=psn, length=BUFFER_BYTES)
            if mistaken:
                remote[mistaken] += 0x1000
            keys = f"op: {op}, message: {message}, messages: {messages}, mtu: {mtu}"
            keys += f", misbehave: {{{misbehave}}}" * bool(misbehave)
            result = run(*remote_arguments(keys, remote, rc), prefix=self.inside)
        finally:
            received, after = self.ask(STOP_PEER)
        row, = result["flows"]
        rxe = {name: after[name] - before[name] for name in after}
        return Outcome(result, row, row["rc"], Wire(*self.inside.rule_counts()), rxe,
                       memory_file.read_bytes(), received)


@pytest.fixture(scope="module")
def inside():
    with bridged_taps({"tap": 1}) as namespace:
        namespace.shell("""ip link add ta mtu 9000 arp off up type veth peer name sa mtu 9000
                           ip link set sa master switch up""")
        yield namespace


@pytest.fixture(scope="module")
def bench(inside, tmp_path_factory):
    machine = ["-m", "256", *tap_netdev("tap"), "-device", "virtio-net-pci,netdev=tap,romfile="]
    with boot(tmp_path_factory.mktemp("guest"), machine,
              ["virtio_net", "crc32_generic", "rdma_rxe"], prefix=inside) as guest:
        guest.output(SET_UP_GUEST)
        yield Bench(inside, guest)


def assert_counts_agree(seen, corrupted=0):
    """Every frame is accounted for, from its sender over the bridge to its receiver."""
    flow, rc, wire, rxe = seen.flow, seen.rc, seen.wire, seen.rxe
    is_read = flow["op"] == "read"
    assert (rc["reads_sent"] if is_read else flow["sent"]) == wire.requests
    assert wire.requests - wire.lost_requests - corrupted == rxe["rcvd_pkts"]
    assert rxe["sent_pkts"] == wire.replies
    heard = rc["acks"] + rc["naks"] + rc["rnr_naks"] + flow["received"] * is_read
    assert wire.replies - wire.lost_replies == heard == seen.result["totals"]["icrc_ok"]
    assert (rc["naks"], rc["rnr_naks"]) == (rxe["out_of_seq_request"], rxe["send_rnr_err"])


def assert_completed(seen, messages, frames, corrupted=0):
    assert_counts_agree(seen, corrupted)
    assert (seen.flow["messages"]["completed"], seen.rc["failed_qps"]) == (messages, 0)
    assert seen.flow["received"] - (seen.rc["discarded"] or 0) == frames
    first_tries = messages if seen.flow["op"] == "read" else frames
    assert seen.wire.requests == first_tries + seen.rc["retransmitted"]


def failure_of(seen, name):
    """The finding's message, of a flow that must have achieved nothing."""
    assert (seen.flow["received"], seen.rc["failed_qps"]) == (0, 1)
    assert seen.flow["sent"] == seen.wire.requests
    assert seen.memory == BLANK
    error, = (finding for finding in seen.result["findings"] if finding["severity"] == "error")
    assert error["id"] == name
    return error["message"]


def test_padded_writes_land_byte_for_byte_across_a_psn_wrap(bench):
    seen = bench.exchange("write", 3001, 50, psn=NEAR_WRAP)
    assert_completed(seen, 50, frames=150)
    assert seen.memory == filled(50 * 3001)
    assert (seen.flow["payload_bytes"], seen.flow["lost"]) == (50 * 3001, None)
    assert seen.rc["retransmitted"] == seen.rxe["duplicate_request"] == 0


def test_writes_over_ipv6_start_over_where_the_buffer_ends(bench):
    seen = bench.exchange("write", 9002, 40, mtu=4096, link=IPV6)
    assert_completed(seen, 40, frames=120)
    assert seen.memory == filled(BUFFER_BYTES // 9002 * 9002)
    assert seen.rc["retransmitted"] == 0


def test_each_lost_write_is_sent_again_after_its_nak(bench):
    """The losses are more than a window apart, so each leaves a gap of its own."""
    seen = bench.exchange("write", 3001, 50, psn=NEAR_WRAP, lost_requests=(15, 61, 120))
    assert_completed(seen, 50, frames=150)
    assert seen.memory == filled(50 * 3001)
    assert (seen.wire.lost_requests, seen.rc["naks"], seen.rc["timeouts"]) == (3, 3, 0)
    assert seen.rxe["duplicate_request"] == 0


def test_of_three_lost_acks_only_the_last_costs_a_timeout(bench):
    seen = bench.exchange("write", 1003, 50, lost_replies=(3, 20, 49), rc="timeout: 2s")
    assert_completed(seen, 50, frames=50)
    assert seen.memory == filled(50 * 1003)
    assert (seen.wire.lost_replies, seen.rc["timeouts"]) == (3, 1)
    assert seen.rc["retransmitted"] == seen.rxe["duplicate_request"] == 1


@pytest.mark.parametrize("lost_requests, lost_replies", [((), ()), ((7,), ()), ((), (7, 120))],
                         ids=["no-loss", "request-lost", "responses-lost"])
def test_reads_return_the_peer_s_memory(bench, lost_requests, lost_replies):
    seen = bench.exchange("read", 5001, 40, psn=NEAR_WRAP, memory=NOISE,
                          lost_requests=lost_requests, lost_replies=lost_replies)
    assert_completed(seen, 40, frames=200)
    assert seen.rc["read_crc32"] == zlib.crc32(NOISE[:40 * 5001])
    assert seen.memory == NOISE
    assert seen.wire.lost_requests == len(lost_requests) == seen.rc["naks"]
    assert seen.wire.lost_replies == len(lost_replies)
    assert (seen.rc["retransmitted"] > 0) == bool(lost_requests or lost_replies)
    # Only a request that had arrived the first time is a duplicate.
    assert seen.rxe["duplicate_request"] == (seen.rc["retransmitted"] if lost_replies else 0)


def test_sends_fill_the_posted_receives(bench):
    seen = bench.exchange("send", 2503, 30, receives=32)
    assert_completed(seen, 30, frames=90)
    assert seen.receives == {"messages": 30, "bytes": 30 * 2503}
    assert seen.memory == filled(30 * 2503)
    assert seen.rc["retransmitted"] == seen.rc["rnr_naks"] == 0


def test_waiting_for_more_receives_uses_up_no_retries(bench):
    """rxe follows an RNR NAK with a sequence NAK, for the frames that were already on their way."""
    seen = bench.exchange("send", 2503, 30, receives=8, rc=f"{PATIENT}, retries: 1")
    assert_completed(seen, 30, frames=90)
    assert seen.receives == {"messages": 30, "bytes": 30 * 2503}
    assert seen.memory == filled(30 * 2503)
    assert seen.rc["rnr_naks"] >= 3 and seen.rc["naks"] > 0


def test_a_receiver_that_is_never_ready_is_given_up(bench):
    seen = bench.exchange("send", 100, 1, rc="timeout: 1s, retries: 0")
    assert "needs receives posted" in failure_of(seen, "retries-exhausted")
    assert_counts_agree(seen)
    assert seen.rc["rnr_naks"] == seen.wire.requests > 1


def test_frames_with_a_bad_icrc_are_dropped_silently_and_sent_again(bench):
    seen = bench.exchange("write", 3001, 30, misbehave="bad_icrc: 5%", rc="timeout: 500ms")
    corrupted = seen.flow["misbehaved"]["bad_icrc"]
    assert_completed(seen, 30, frames=90, corrupted=corrupted)
    assert seen.memory == filled(30 * 3001)
    assert 0 < corrupted <= seen.rc["retransmitted"]


def test_a_wrong_rkey_is_refused_and_not_tried_again(bench):
    seen = bench.exchange("write", 3001, 5, mistaken="rkey")
    assert "check `rkey`" in failure_of(seen, "request-refused")
    assert seen.rc["naks"] == seen.wire.replies == seen.rxe["sent_pkts"] == 1
    assert seen.rc["retransmitted"] == 0


def test_a_wrong_qpn_ends_the_run_once_the_retries_are_used_up(bench):
    seen = bench.exchange("write", 3001, 5, mistaken="qpn", rc="timeout: 200ms, retries: 2")
    assert "check `qpn`" in failure_of(seen, "retries-exhausted")
    assert (seen.rc["timeouts"], seen.wire.requests) == (3, 3 * 15)
    assert seen.wire.replies == seen.rxe["rcvd_pkts"] == 0


def test_an_address_that_nobody_answers_for_is_refused_before_any_request(bench):
    bench.lose(requests=(), replies=())
    remote = {"address": "198.18.0.99", "qpn": 0x11, "psn": 0}
    complaint = refusal(*remote_arguments("op: send, message: 100, messages: 1", remote),
                        prefix=bench.inside)
    assert "the remote address 198.18.0.99 of the flow f0 did not answer" in complaint
    assert bench.inside.rule_counts() == [0] * 4
