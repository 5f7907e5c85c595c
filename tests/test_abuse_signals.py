"""SIGINT and SIGTERM at each stage of the work, and SIGKILL."""

import contextlib
import fcntl
import json
import os
import select
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path

import pytest

from captures import warnings
from harness import (POLICY, PROGRAM, findings, invoke, profile, run, total, wait_for,
                     write_testbed)
from processes import catches_signals, contents, logged, saved, signal_until_it_ends, started

REAL_CLOCK = "--realtime", "--speed", "100M"
SAVING = "-o", "out", "--save-every", "100ms"


def printed(log="log"):
    return json.loads(Path(log + ".out").read_text())


def waiting_bytes(pipe):
    return struct.unpack("i", fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))[0]


def earlier_result():
    run(profile("frames: 1"), "-o", "out")
    return contents("out")


@pytest.mark.parametrize("command, number", [("run", signal.SIGINT), ("verify", signal.SIGTERM),
                                             ("report", signal.SIGTERM), ("import", signal.SIGINT)])
def test_while_an_input_is_read_it_dies_and_writes_nothing(command, number):
    before = earlier_result()
    os.mkfifo("input")
    with started(PROGRAM, command, "input", "-o", "out") as process, open("input", "w"):
        process.send_signal(number)
        assert process.wait(60) == -number
    assert contents("out") == before


@contextlib.contextmanager
def reading_a_silent_pipe(command, *options):
    run(profile("frames: 9"), "--capture", "in.pcap", "--snaplen", 128)
    with started(PROGRAM, command, "-", "--json", *options, stdin=subprocess.PIPE) as process:
        process.stdin.write(Path("in.pcap").read_bytes())
        process.stdin.flush()
        wait_for(lambda: waiting_bytes(process.stdin) == 0)
        yield process


@pytest.mark.parametrize("number, options, status", [(signal.SIGINT, ("--fail-on", "error"), 3),
                                                     (signal.SIGINT, (), 0)])
def test_analyze_gives_what_it_has_read_and_that_does_not_pass_fail_on(number, options, status):
    with reading_a_silent_pipe("analyze", *options) as process:
        process.send_signal(number)
        assert process.wait(60) == status
    assert (printed()["interrupted"], printed()["totals"]["frames"]) == (True, 9)


def test_a_terminated_analyze_keeps_the_earlier_result():
    before = earlier_result()
    with reading_a_silent_pipe("analyze", "-o", "out") as process:
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert contents("out") == before


def test_replay_sends_nothing_of_a_capture_that_it_has_not_read():
    with reading_a_silent_pipe("replay") as process:
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 2
    assert Path("log.out").read_text() == "" and "nterrupted" in Path("log").read_text()


@pytest.mark.parametrize("arguments", [("run", "incast", "--capture", "out/kept.pcapng"),
                                       ("verify", "ai-fabric-400g"),
                                       ("discover", "--ports", 2, *REAL_CLOCK)],
                         ids=lambda arguments: arguments[0])
def test_during_set_up_it_keeps_the_earlier_result(arguments):
    """DPDK's log goes to a pipe that is full, which holds the program in DPDK's start."""
    before = earlier_result()
    reading, writing = os.pipe()
    os.write(writing, bytes(fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ)))
    with started(PROGRAM, *arguments, "-o", "out", "--verbose", stderr=writing) as process:
        os.close(writing)
        wait_for(lambda: catches_signals(process))
        process.terminate()
        with open(reading, "rb") as errors:
            assert b"interrupted before the load began" in errors.read()
        assert process.wait(60) == 2
    assert contents("out") == before


@pytest.mark.parametrize("number, options", [
    (signal.SIGINT, POLICY), (signal.SIGTERM, (*POLICY, *REAL_CLOCK)),
    (signal.SIGTERM, ("--fail-on", "error")), (signal.SIGINT, (*POLICY, "--sweep", "qps=1,2")),
    (signal.SIGINT, ("--fail-on", "error", "--repeat", 2, *REAL_CLOCK))],
    ids=["virtual", "real", "fail-on", "sweep", "repeat"])
def test_while_it_sends_it_reports_and_passes_nothing(number, options):
    with started(PROGRAM, "run", profile("rate: 10%", duration="1h"), "--json", *options,
                 *SAVING) as process:
        saved()
        process.send_signal(number)
        assert process.wait(60) == 3
    assert printed() == saved() and printed()["interrupted"] and printed()["verdict"] != "pass"
    assert len(contents("out")) == 5


def test_a_second_signal_ends_the_wait_for_frames_that_never_come():
    testbed = write_testbed(*[f'device: "net_null{index},no-rx=1", speed: 1G' for index in (0, 1)])
    flows = profile("rate: 1000pps, rc: {timeout: 5s, retries: 255}, expect: {sent: '> 0'}",
                    duration="1h")
    with started(PROGRAM, "run", flows, "--testbed", testbed, *SAVING) as process:
        saved(lambda result: total(result, "sent"))
        assert signal_until_it_ends(process) in (1, 3)
    assert {"interrupted", "not-drained"} <= findings(saved())


def test_a_second_signal_ends_a_hook_and_verify_still_reports():
    with started(PROGRAM, "verify", "ai-fabric-400g", "--ports", 2, "--json", "--before",
                 "echo hooked; exec cat", stdin=subprocess.PIPE) as process:
        logged("hooked")
        assert signal_until_it_ends(process, signal.SIGTERM) == 3
    assert printed()["verdict"] == "inconclusive" and "hook-failed" in findings(printed())


def test_ctrl_c_to_the_whole_group_lets_a_hook_finish():
    with started(PROGRAM, "verify", "ai-fabric-400g", "--ports", 2, "--json", "--before",
                 "echo hooked; cat; touch finished", stdin=subprocess.PIPE,
                 start_new_session=True) as process:
        logged("hooked")
        os.killpg(process.pid, signal.SIGINT)
        process.stdin.close()
        assert process.wait(60) == 3
    assert Path("finished").exists()


def test_discover_reports_what_it_has_measured():
    with started(PROGRAM, "discover", "-o", "out") as process:
        logged("% done")
        process.terminate()
        assert process.wait(60) == 3
    assert saved()["interrupted"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_while_it_prints_it_prints_all(number):
    with started(PROGRAM, "run", "incast", *POLICY, "--duration", "2ms", "--json",
                 stdout=subprocess.PIPE, pipesize=4096) as process:
        wait_for(lambda: waiting_bytes(process.stdout))
        process.send_signal(number)
        result = json.load(process.stdout)
        assert (process.wait(60), result["verdict"], result["interrupted"]) == (0, "pass", False)


def test_at_any_moment_of_a_short_run_it_prints_a_whole_result_or_nothing():
    """Most of this run is set-up, judging and making the report."""
    command = (PROGRAM, "run", "all-to-all", *POLICY, "--duration", "20us", "--json")
    began = time.monotonic()
    verdict = json.loads(invoke(*command[1:]).stdout)["verdict"]
    length_s = time.monotonic() - began
    verdicts = set()
    for twentieths in (*range(5, 21), 30, 80):
        with started(*command) as process:
            time.sleep(length_s * twentieths / 20)
            process.send_signal(signal.SIGTERM)
            status = process.wait(60)
        if not Path("log.out").read_text():
            assert status in (-signal.SIGTERM, 2, 3)
        elif printed()["interrupted"]:
            assert status == 3 and printed()["verdict"] != "pass"
        else:
            verdicts.add(printed()["verdict"])
    assert verdicts == {verdict}


def test_a_captures_pipe_that_nobody_opens_does_not_hold_it():
    os.mkfifo("pipe")
    with started(PROGRAM, "run", "incast", "--capture", "pipe") as process:
        logged("waiting for a reader")
        process.terminate()
        assert process.wait(60) == 2
    logged("had no reader")


def test_readers_that_have_stopped_reading_do_not_hold_it():
    """All at once, since each is given some seconds."""
    flows = profile("rate: 10%", duration="1h")
    full_reading, full = os.pipe()
    os.write(full, bytes(fcntl.fcntl(full, fcntl.F_GETPIPE_SZ)))
    with contextlib.ExitStack() as stack:
        def start(log, *arguments, **streams):
            return stack.enter_context(started(PROGRAM, "run", *arguments, "--json", "-o",
                                               log + "d", log=log, **streams))

        def capturing(log, *options):
            os.mkfifo(log + ".pipe")
            pipe = os.open(log + ".pipe", os.O_RDONLY | os.O_NONBLOCK)
            stack.callback(os.close, pipe)
            process = start(log, flows, "--capture", log + ".pipe", *options)
            wait_for(lambda: waiting_bytes(pipe) > 4096)
            return process

        processes = [capturing("virtual"), capturing("real", *REAL_CLOCK),
                     start("stdout", "incast", "--duration", "1ms", stdout=full),
                     start("stderr", flows, "--metrics", 0, stderr=full)]
        saved(folder="stdoutd")
        wait_for(lambda: catches_signals(processes[3]))
        for process in processes:
            process.terminate()
        assert [process.wait(60) for process in processes[:3]] == [2, 2, 2]
        assert processes[3].wait(60) in (0, 2)  # by whether its load had begun
    assert not select.select([], [full], [], 0)[1]
    os.close(full)
    os.close(full_reading)
    for log in "virtual", "real", "stdout":
        logged("its reader had stopped reading", log)
    assert printed("virtual")["interrupted"] and printed("real")["interrupted"]


@pytest.mark.parametrize("name, options", [("out.pcapng", ()), ("out.pcap", REAL_CLOCK)])
def test_a_killed_capture_can_be_read_and_the_next_run_starts(name, options):
    flows = profile("rate: 10%, message: 64", duration="1h")
    with started(PROGRAM, "run", flows, "--capture", name, *options, *SAVING):
        saved()
        wait_for(lambda: Path(name).stat().st_size > 1000)
    os.truncate(name, min(Path(name).stat().st_size, 300_001))  # as a kill within a write leaves it
    listing = subprocess.run(["tshark", "-n", "-r", name, "-T", "fields", "-einfiniband.bth.psn"],
                             capture_output=True, text=True).stdout.split()
    analysis = json.loads(invoke("analyze", name, "--json").stdout)
    assert analysis["totals"]["frames"] == analysis["totals"]["icrc_ok"] == len(listing) > 0
    assert warnings(analysis) <= {"file-cut-short"}
    assert run(profile("frames: 9"), "--capture", name, "-o", "out")["capture"]["frames"] == 9


def test_a_kill_while_the_folder_is_written_leaves_the_earlier_result_and_no_scrap():
    before = earlier_result()
    run("all-to-all", "--duration", "200us", "-o", "large")

    def stopped_while_writing(process):
        os.kill(process.pid, signal.SIGSTOP)
        state = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        if state.si_code != os.CLD_STOPPED:
            return False
        paths = [os.readlink(link) for link in Path(f"/proc/{process.pid}/fd").iterdir()]
        return sum("/out/" in path for path in paths) > 1 and contents("out") == before

    def killed_while_writing():
        for name, text in before.items():
            Path("out", name).write_bytes(text)
        with started(PROGRAM, "report", "large", "-o", "out") as process:
            while process.poll() is None:
                if stopped_while_writing(process):
                    return True
                process.send_signal(signal.SIGCONT)
                select.select([], [], [], 0.002)

    wait_for(killed_while_writing)
    assert contents("out") == before
