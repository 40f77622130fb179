"""Losses of known shape in coordinates z, seen through a random rotation, shift and change of units."""

import numpy as np
import thalweg

from .harness import Trial, powers_of_ten, rotation

COUNT = 3500


def solve(random, shape, start, distance, rotated=True):
    """`shape(z)` gives the loss and gradient. `distance(z)` is to the nearest minimum, if there is one."""
    size = len(start)
    turn = rotation(random, size) if rotated else np.eye(size)
    spread = random.choice([0, 3, 6])
    units, height = powers_of_ten(random, -spread, spread, size), powers_of_ten(random, -spread, spread)
    centre = random.normal(size=size) * random.choice([0, 1, 10])
    offset = random.choice([0, 0, 1, -1])
    x0 = units * (centre + start @ turn)

    def z_of(x):
        return turn @ (x / units - centre)

    def loss_and_gradient(x):
        loss, gradient = shape(z_of(x))
        return height * (loss + offset), height * (gradient @ turn) / units

    by_differences = size <= 6 and random.random() < 0.25
    if by_differences:
        result = thalweg.minimize(lambda x: loss_and_gradient(x)[0], x0)
    else:
        result = thalweg.minimize(loss_and_gradient, x0, True)
    error = distance(z_of(result.x)) if distance else np.inf
    story = f"{size} parameters, differences {by_differences}, error {error:.1e}. {result.message}"
    return Trial(result.outcome, error <= (1e-3 if by_differences else 1e-5), bool(distance), story)


def some_size(random, least=1):
    return int(random.integers(60, 90) if random.random() < 0.02 else random.integers(least, 13))


def curvatures(random, size):
    return powers_of_ten(random, 0, random.choice([1, 3, 6]), size)


def largest(z):
    return np.abs(z).max()


def bowl(random):
    size = some_size(random)
    stiffness = curvatures(random, size)
    return solve(
        random, lambda z: (stiffness @ z**2 / 2, stiffness * z), 3 * random.normal(size=size), largest
    )


def bowl_with_straight_sides(random):
    size = some_size(random)
    stiffness = np.sqrt(curvatures(random, size))

    def shape(z):
        root = np.sqrt(1 + z**2)
        return stiffness @ (root - 1), stiffness * z / root

    return solve(random, shape, 10 * random.normal(size=size), largest)


def bowl_with_one_steep_side(random):
    size = some_size(random)
    return solve(
        random, lambda z: ((np.expm1(z) - z).sum(), np.expm1(z)), 3 * random.normal(size=size), largest
    )


def curved_valley(random):
    pairs = (some_size(random) + 1) // 2
    steepness, bend = powers_of_ten(random, 0, 4), random.uniform(-2, 2, pairs)

    def shape(z):
        along, across = z[:pairs], z[pairs:] - bend * z[:pairs] ** 2
        wall = 2 * steepness * across
        return along @ along + steepness * across @ across, np.r_[2 * along - 2 * bend * along * wall, wall]

    return solve(random, shape, random.normal(size=2 * pairs), largest)


def flat_floor(random):
    size = some_size(random, 2)
    rank = random.integers(1, size)
    stiffness = np.r_[np.sqrt(curvatures(random, rank)), np.zeros(size - rank)]
    start = 3 * random.normal(size=size)
    return solve(random, lambda z: (stiffness @ z**2 / 2, stiffness * z), start, lambda z: largest(z[:rank]))


def saddle_between_wells(random):
    """The start is on the ridge, so that plain descent ends on the saddle."""
    size = some_size(random, 2)
    wells = random.integers(1, min(size, 4))
    stiffness = np.sqrt(curvatures(random, size))

    def shape(z):
        miss = np.r_[z[:wells] ** 2 - 1, z[wells:]]
        return stiffness @ miss**2, 2 * stiffness * miss * np.r_[2 * z[:wells], np.ones(size - wells)]

    start = np.r_[np.zeros(wells), random.normal(size=size - wells) * random.choice([0, 1])]
    return solve(random, shape, start, lambda z: largest(np.r_[np.abs(z[:wells]) - 1, z[wells:]]))


def no_minimum_along(random, curve, first):
    size = some_size(random)

    def shape(z):
        loss, slope = curve(z[0])
        return loss + z[1:] @ z[1:], np.r_[slope, 2 * z[1:]]

    start = np.r_[first, random.normal(size=size - 1)]
    return solve(random, shape, start, None, rotated=random.random() < 0.7)


def saddle_with_no_bottom(random):
    power = random.choice([2, 3, 4])
    gentleness = powers_of_ten(random, -3, 0)
    return no_minimum_along(
        random, lambda t: (-gentleness * t**power, -gentleness * power * t ** (power - 1)), 0
    )


def tail(random):
    """The loss falls for ever toward a level that it never reaches."""
    curves = [
        lambda t: (np.exp(-t), -np.exp(-t)),
        lambda t: (np.logaddexp(0, -t), -np.exp(-np.logaddexp(0, t))),
        lambda t: (1 / (t + np.hypot(t, 1)), -1 / (t + np.hypot(t, 1)) / np.hypot(t, 1)),
    ]
    return no_minimum_along(random, curves[random.integers(3)], random.normal())


def separable_classes(random):
    """The logistic loss falls for ever inside a cone. Other coordinates, if any, are a bowl."""
    size, separated = some_size(random, 2), random.integers(2, 9)
    rows = random.normal(size=(3 * separated, separated))
    rows *= np.sign(rows @ random.normal(size=separated))[:, None]

    def shape(z):
        margins, rest = rows @ z[:separated], z[separated:]
        slopes = -np.exp(-np.logaddexp(0, margins)) @ rows
        return np.logaddexp(0, -margins).sum() + rest @ rest, np.r_[slopes, 2 * rest]

    return solve(random, shape, 0.1 * random.normal(size=max(size, separated)), None, random.random() < 0.5)


def decay_from_afar(random):
    """A start where one row outweighs the others by more than a double can show."""
    times = np.cumsum(random.uniform(0.5, 2, random.integers(3, 7)))
    answer = np.array([powers_of_ten(random, -3, 3), random.uniform(0.2, 1)])
    values = answer[0] * np.exp(-answer[1] * times)

    def loss_and_gradient(x):
        decay = np.exp(-x[1] * times)
        misses = x[0] * decay - values
        return misses @ misses, [2 * misses @ decay, -2 * x[0] * misses @ (times * decay)]

    result = thalweg.minimize(loss_and_gradient, [random.choice([0, 1]), random.uniform(-25, 25)], True)
    return Trial(result.outcome, largest(result.x / answer - 1) < 1e-5, story=result.message)


FAMILIES = [
    decay_from_afar,
    bowl,
    bowl_with_straight_sides,
    bowl_with_one_steep_side,
    curved_valley,
    flat_floor,
    saddle_between_wells,
    saddle_with_no_bottom,
    tail,
    separable_classes,
]
