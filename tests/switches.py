"""Draws right switches from a seed, and runs `verify` and `discover` on them."""

import json
import os
import random
from concurrent.futures import ThreadPoolExecutor

from harness import invoke, write

SPEEDS_GBPS = (25, 50, 100, 200, 400, 800)
CELLS = (64, 80, 96, 128, 144, 192, 208, 254, 256, 318, 384)
RESPONSE_QUANTA = {25: 80, 50: 147, 100: 394, 200: 453, 400: 905, 800: 1810}


def draw_count(usual):
    """DRAWS=200 tools/test tests/test_draws.py makes the long draw."""
    return int(os.environ.get("DRAWS", usual))


def in_parallel(function, items):
    with ThreadPoolExecutor(min(4, len(os.sched_getaffinity(0)))) as pool:
        return list(pool.map(function, items))


def log_uniform(draw, low, high):
    return int(low * (high / low) ** draw.random())


def draw_model(draw):
    model = {"cell": draw.choice(CELLS), "leak": draw.randint(0, 12),
             "jitter": f"{draw.randint(0, 2000)}ns", "cable": f"{log_uniform(draw, 1, 200)}m",
             "latency": f"{draw.randint(300, 1500)}ns",
             "marking": draw.choice(("enqueue", "dequeue")),
             "queue_limit": log_uniform(draw, 1e6, 8e6)}
    if draw.random() < 0.3:
        model["alpha"] = draw.choice((0.125, 0.5, 1, 2, 8))
    return model


def draw_lossless(draw, gbps, model):
    """The headroom covers the loop through the cable and the switch, in wasteful cells."""
    loop_ns = 10 * int(model["cable"][:-1]) + int(model["latency"][:-2])
    needed = 2 * (loop_ns * gbps // 8) + 64 * RESPONSE_QUANTA[gbps] + 20000
    xoff = log_uniform(draw, 80e3, 1.5e6)
    keys = {"lossless": True,
            "pfc": {"xoff": xoff, "xon": xoff - log_uniform(draw, 2000, xoff / 2),
                    "buffer": xoff + int(needed * draw.uniform(1, 2.5))}}
    if draw.random() < 0.85:
        kmin = log_uniform(draw, 5e3, xoff * 0.7)
        keys["ecn"] = {"kmin": kmin, "kmax": kmin + log_uniform(draw, 30e3, 3e6),
                       "pmax": f"{draw.choice((1, 2, 5, 7, 10, 20, 50, 100))}%"}
    return keys


def draw_classes(draw, gbps, model, trust):
    priorities = draw.sample(range(1, 8), draw.randint(2, 5))
    dscps = draw.sample(range(1, 64), 20)
    lossless_count = draw.randint(1, min(3, len(priorities) - 1))
    classes = []
    for index, priority in enumerate(priorities):
        codes = sorted(dscps.pop() for _ in range(draw.randint(1, 4)))
        keys = {"name": f"class{index}", trust: codes if trust == "dscp" else [priority],
                "priority": priority, "weight": draw.randint(5, 80)}
        if index < lossless_count:
            keys.update(draw_lossless(draw, gbps, model))
        elif index == lossless_count:
            keys.update(name="cnp", strict=True)
            del keys["weight"]
        elif draw.random() < 0.3:
            keys["rewrite_dscp"] = draw.choice((0, 8))
        classes.append(keys)
    return classes + [{"name": "default", trust: "other", "priority": 0,
                       "weight": draw.randint(5, 80)}]


def draw_switch(seed):
    """A policy whose switch does just what it says, and a number of ports."""
    draw = random.Random(seed)
    gbps, model = draw.choice(SPEEDS_GBPS), draw_model(draw)
    trust = "pcp" if draw.random() < 0.15 else "dscp"
    policy = {"speed": f"{gbps}G", "mtu": draw.choice((4200, 9000, 9216)), "trust": trust,
              "classes": draw_classes(draw, gbps, model, trust), "model": model}
    if draw.random() < 0.85:
        detect_ms = draw.choice((5, 10, 20, 50))
        policy["watchdog"] = {"detect": f"{detect_ms}ms",
                              "restore": f"{draw.choice((5, 10, 20, 50))}ms",
                              "action": draw.choice(("drop", "drop", "forward"))}
        if draw.random() < 0.3:
            model["watchdog_poll"] = f"{draw.choice((1, 2, 5))}ms"
    if gbps > 25 and draw.random() < 0.2:
        slower = draw.choice([speed for speed in SPEEDS_GBPS if speed < gbps])
        model["ports"] = [{"name": draw.choice("ab"), "speed": f"{slower}G"}]
    ports = draw.choice((2, 3, 4, 4, 5, 8, 8))
    if draw.random() < 0.25:
        model["overhead"] = draw.choice((16, 32, 48))
    return policy, ports


def write_policy(name, policy):
    return write(name, json.dumps(policy))


def document(*arguments, statuses=(0, 1, 3), **options):
    finished = invoke(*arguments, "--json", **options)
    assert finished.returncode in statuses, finished.stderr + finished.stdout[:4000]
    return json.loads(finished.stdout)


def verify(*arguments, status=0, **options):
    return document("verify", *arguments, statuses=(status,), **options)


def rows(result, verdict):
    return [f"{row['name']} ({row.get('class', '')}): {row['reason']}"
            for row in result["checks"] if row["verdict"] == verdict]


def row_of(result, name, class_name=None):
    return next(row for row in result["checks"]
                if row["name"] == name and row.get("class") == class_name)
