"""Writes made-up recordings of a three-axis accelerometer in a trouser pocket. Nobody was measured.

The sensor gives 10 samples a second, as signed bytes of 1/32 g. The tables hold g, as a logger would write it.
"""

import math
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

RATE_HZ = 10
COUNTS_PER_G = 32
NOISE_G = 0.03


class Activity(NamedTuple):
    name: str
    tilt_degrees: float  # of the thigh, from upright
    steps_hz: float
    bounce_g: float


ACTIVITIES = [
    Activity("sitting", 75, 0, 0),
    Activity("standing", 0, 0, 0),
    Activity("walking", 5, 1.8, 0.4),
    Activity("running", 10, 2.8, 1.2),
]


def bout(activity: Activity, rng: random.Random) -> Iterator[list[float]]:
    """Several seconds of one activity, at its own pace and with the sensor lying its own way."""
    tilt = math.radians(activity.tilt_degrees + rng.uniform(-8, 8))
    roll = math.radians(rng.uniform(-8, 8))
    gravity = [math.sin(tilt), math.sin(roll), math.cos(tilt) * math.cos(roll)]
    pace = activity.steps_hz * rng.uniform(0.9, 1.1)
    bounce = activity.bounce_g * rng.uniform(0.85, 1.15)
    start = rng.uniform(0, 2 * math.tau)
    for sample in range(rng.randint(8, 14) * RATE_HZ):
        phase = start + math.tau * pace * sample / RATE_HZ
        # Forwards and upwards once a step, and sideways once in two.
        motion = [0.6 * math.cos(phase), 0.3 * math.sin(phase / 2), math.sin(phase)]
        yield [rest + bounce * moving + rng.gauss(0, NOISE_G) for rest, moving in zip(gravity, motion, strict=True)]


def recording(rounds: int, seed: int) -> str:
    rng = random.Random(seed)
    lines = ["time,ax,ay,az,activity"]
    for _ in range(rounds):
        for activity in rng.sample(ACTIVITIES, len(ACTIVITIES)):
            for sample in bout(activity, rng):
                cells = ",".join(f"{round(g * COUNTS_PER_G) / COUNTS_PER_G:.2f}" for g in sample)
                lines.append(f"{(len(lines) - 1) / RATE_HZ:.1f},{cells},{activity.name}")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    folder = Path(__file__).parent
    (folder / "recording.csv").write_text(recording(rounds=5, seed=1))
    (folder / "test.csv").write_text(recording(rounds=2, seed=2))
