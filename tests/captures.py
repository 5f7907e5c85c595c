"""Captures made by hand. Scapy builds each frame and its ICRC; a record is (nanoseconds, bytes)."""

import json
import struct
import zlib

from scapy.contrib.roce import BTH
from scapy.layers.inet import IP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Ether
from scapy.packet import Raw

from harness import SANITIZED_PROGRAM, invoke, write

A, B, C = "192.0.2.1", "192.0.2.2", "192.0.2.3"
A6, B6 = "2001:db8::1", "2001:db8::2"
SWITCH_MAC = "02:00:00:00:01:01"
US, MS = 1000, 1000_000
START_NS = 1_700_000_000 * 10**9
SEND, WRITE_FIRST, WRITE_MIDDLE, WRITE_LAST, WRITE, READ = 4, 6, 7, 8, 10, 12
RESPONSE_FIRST, RESPONSE_MIDDLE, RESPONSE_LAST, ACK, CNP = 13, 14, 15, 17, 0x81
ECT, CE = 106, 107
SEQUENCE_NAK, ACCESS_NAK, NOT_READY = 0x60, 0x62, 0x2c


def mac_of(address):
    return f"02:00:00:00:00:0{address[-1]}"


def with_ipv6_icrc(data):
    """Debian 12's Scapy leaves it zero."""
    masked = bytearray(data[14:-4])
    masked[0] |= 0x0f
    masked[1:4], masked[7], masked[46:48], masked[52] = b"\xff" * 3, 0xff, b"\xff\xff", 0xff
    return data[:-4] + struct.pack("<I", zlib.crc32(b"\xff" * 8 + masked))


def roce(source, destination, qp, psn, opcode=SEND, body=b"x" * 64, tos=ECT, ip_id=0, port=50000,
         ttl=64):
    ip = (IPv6(src=source, dst=destination, tc=tos, hlim=ttl) if ":" in source
          else IP(src=source, dst=destination, tos=tos, id=ip_id, ttl=ttl))
    data = bytes(Ether(src=mac_of(source), dst=mac_of(destination)) / ip
                 / UDP(sport=port, dport=4791, chksum=0)
                 / BTH(opcode=opcode, dqpn=qp, psn=psn % 2**24,
                       ackreq=opcode in (SEND, WRITE, READ))
                 / Raw(body))
    return with_ipv6_icrc(data) if ":" in source else data


def reth(length):
    return struct.pack(">QII", 0x1000, 7, length)


def pfc(priority, quanta=65535, source=SWITCH_MAC):
    """The priority None is 802.3x."""
    control = (struct.pack(">HH", 1, quanta) if priority is None else struct.pack(
        ">10H", 0x101, 1 << priority, *(quanta * (each == priority) for each in range(8))))
    return bytes(Ether(src=source, dst="01:80:c2:00:00:01", type=0x8808)) + control.ljust(46, b"\0")


class Talk:
    """One connection's frames. Each comes `after` the last."""

    def __init__(self, requester=A, responder=B, qps=(0x11, 0x22), numbers_packets=True, **usual):
        self.ends, self.qps, self.usual = (requester, responder), qps, usual
        self.records, self.now_ns, self.numbers_packets = [], 0, numbers_packets

    def add(self, data, after=US):
        self.now_ns += after
        self.records.append((self.now_ns, data))
        return self

    def send(self, psn, opcode=SEND, back=False, after=US, **keys):
        keys = {**self.usual, "ip_id": len(self.records) * self.numbers_packets, **keys}
        return self.add(roce(self.ends[back], self.ends[not back], self.qps[not back], psn, opcode,
                             **keys), after)

    def answer(self, psn, syndrome=0x1f, **keys):
        return self.send(psn, ACK, True, body=bytes([syndrome, 0, 0, 1]), **keys)

    def exchange(self, psns, answer_tos=ECT, **keys):
        for psn in psns:
            self.send(psn, **keys).answer(psn, tos=answer_tos, after=4 * US)
        return self

    def cnp(self, tos=194, **keys):
        return self.send(0, CNP, True, body=bytes(16), tos=tos, **keys)

    def respond(self, first_psn, last_psn, skipped=()):
        for psn in range(first_psn, last_psn + 1):
            opcode = {first_psn: RESPONSE_FIRST, last_psn: RESPONSE_LAST}.get(psn, RESPONSE_MIDDLE)
            if psn not in skipped:
                self.send(psn, opcode, True,
                          body=b"\x1f\0\0\1" * (opcode != RESPONSE_MIDDLE) + b"r" * 256)
        return self

    def go_back(self, first_psn=100):
        """One request is lost beyond the capture, and three are sent again."""
        self.exchange(range(first_psn, first_psn + 3))
        for psn in range(first_psn + 3, first_psn + 6):
            self.send(psn)
        self.answer(first_psn + 3, SEQUENCE_NAK)
        return self.exchange(range(first_psn + 3, first_psn + 8))


def pcap_bytes(records, link_type=1, order="<", nanoseconds=True, snap=65535):
    parts = [struct.pack(order + "IHHiIII", 0xa1b23c4d if nanoseconds else 0xa1b2c3d4, 2, 4, 0, 0,
                         snap, link_type)]
    for time_ns, data in records:
        seconds, rest = divmod(START_NS + time_ns, 10**9)
        parts += [struct.pack(order + "4I", seconds, rest if nanoseconds else rest // US,
                              len(data[:snap]), len(data)), data[:snap]]
    return b"".join(parts)


def pcap(records, name="capture.pcap", **form):
    return write(name, pcap_bytes(getattr(records, "records", records), **form))


def block(order, kind, body, options=()):
    body += bytes(-len(body) % 4)
    for code, value in options:
        body += struct.pack(order + "HH", code, len(value)) + value + bytes(-len(value) % 4)
    length = struct.pack(order + "I", len(body) + 12)
    return struct.pack(order + "I", kind) + length + body + length


def section(records, order="<", interfaces=((1, 9),), options=()):
    """Frames take turns on the interfaces, each a link type and a resolution."""
    parts = [block(order, 0x0a0d0d0a, struct.pack(order + "IHHq", 0x1a2b3c4d, 1, 0, -1)),
             block(order, 0x0bad, b"a block of another program")]
    parts += [block(order, 1, struct.pack(order + "HHI", link_type, 0, 0),
                    [(9, bytes([resolution])), *options]) for link_type, resolution in interfaces]
    for number, (time_ns, data) in enumerate(records):
        place = number % len(interfaces)
        resolution = interfaces[place][1]
        per_second = 2 ** (resolution - 128) if resolution > 127 else 10 ** resolution
        ticks = (START_NS + time_ns) * per_second // 10**9
        parts.append(block(order, 6, struct.pack(order + "5I", place, ticks >> 32, ticks % 2**32,
                                                 len(data), len(data)) + data))
    return b"".join(parts)


def in_vxlan(data, tos=None):
    return bytes(Ether(src="02:00:00:00:02:01", dst="02:00:00:00:02:02")
                 / IP(src="198.18.0.1", dst="198.18.0.2", tos=data[15] if tos is None else tos)
                 / UDP(sport=55555, dport=4789, chksum=0) / Raw(b"\x08\0\0\0\0\0\x07\0" + data))


def changed(records, change):
    return [(time_ns, change(data)) for time_ns, data in getattr(records, "records", records)]


def analyze(*arguments, status=0, program=SANITIZED_PROGRAM):
    finished = invoke("analyze", "--json", *arguments, program=program)
    assert finished.returncode == status, finished.stderr
    return json.loads(finished.stdout)


def refused(*arguments, command="analyze"):
    finished = invoke(command, *arguments, program=SANITIZED_PROGRAM)
    assert (finished.returncode, finished.stdout) == (2, ""), finished.stderr
    assert finished.stderr.count("\n") == 1
    return finished.stderr


def warnings(result):
    return {finding["id"] for finding in result["findings"] if finding["severity"] != "note"}
