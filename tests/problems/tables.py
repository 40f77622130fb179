"""Tables whose columns Z are plain, seen through a rotation, shifts and a change of units.

The truth is by construction, by a linear program for separation, or by Newton's method in NumPy.
"""

import numpy as np
import scipy.optimize
import scipy.sparse
import scipy.special
import thalweg.sklearn as estimators

from .harness import Trial, powers_of_ten, rotation

COUNT = 3000
FORMS = (np.ascontiguousarray, np.asfortranarray, scipy.sparse.csr_array)
FAMILY_NAMES = ("linear", "logistic", "softmax", "poisson")


def plain_columns(random, rows, columns):
    """Normal, indicator, integer, long-tailed and highly correlated ones."""
    z = random.normal(size=(rows, columns))
    for j, kind in enumerate(random.choice(5, columns, p=[0.5, 0.2, 0.1, 0.1, 0.1])):
        if kind == 1:
            z[:, j] = random.random(rows) < random.choice([0.05, 0.2, 0.5])
        elif kind == 2:
            z[:, j] = random.integers(0, 4, rows)
        elif kind == 3:
            z[:, j] = np.exp(1.5 * z[:, j])
        elif kind == 4 and j > 0:
            z[:, j] = z[:, j - 1] + 1e-3 * z[:, j]
    return z


def disguised(random, z, spread=None):
    """Columns that span the same space, once there is an intercept."""
    columns = z.shape[1]
    spread = random.choice([0, 2, 5]) if spread is None else spread
    if random.random() < 0.4 and z.std(axis=0).min() > 0:
        z = z @ rotation(random, columns)
    return (z + random.choice([0, 0, 100], columns)) * powers_of_ten(random, -spread, spread, columns)


def drawn_targets(random, family, z, strength=1.0):
    rows, columns = z.shape
    classes = int(random.integers(3, 5)) if family == "softmax" else 2
    scores = strength * z @ random.normal(size=(columns, classes)) / np.sqrt(columns)
    if family == "linear":
        noise = random.choice([0, 1e-3, 1]) * random.normal(size=rows)
        return (scores[:, 0] + noise + random.choice([0, 100])) * powers_of_ten(random, -3, 3)
    if family == "poisson":
        counts = random.poisson(np.exp(np.clip(scores[:, 0], -6, 5) + random.choice([-1, 0, 5])))
        return np.r_[max(counts[0], 1), counts[1:]].astype(float)
    labels = np.argmax(scores + random.gumbel(size=scores.shape), axis=1)
    labels[:classes] = range(classes)
    return labels


def is_separable(family, z, y):
    """Whether some direction fits a row better and none worse."""
    a = np.column_stack([z, np.ones(len(z))])
    if family == "poisson":
        margins, level = -a[y == 0], a[y > 0]
    else:
        own = np.eye(y.max() + 1)
        margins = np.array(
            [np.kron(own[k] - other, row) for row, k in zip(a, y, strict=True) for other in own]
        )
        level = np.zeros((1, margins.shape[1]))
    if len(margins) == 0:
        return False
    limits = np.r_[np.ones(len(margins)), np.zeros(len(level))]
    rules = scipy.optimize.LinearConstraint(np.vstack([margins, level]), 0, limits)
    return scipy.optimize.milp(-margins.sum(axis=0), constraints=rules, bounds=(-np.inf, np.inf)).fun < -0.5


def fitted(random, family, x, y, weights, l1=0.0, l2=0.0, positive=False):
    """The loss is the library's: a weighted mean, plus l1·Σ|w| + l2·Σw²."""
    total = weights.sum()
    if family == "poisson":
        model = estimators.PoissonRegressor(alpha=2 * l2)
    elif family != "linear":
        strength = l1 + 2 * l2
        penalty = {"C": 1 / (strength * total), "l1_ratio": l1 / strength} if strength else {"C": np.inf}
        model = estimators.LogisticRegression(**penalty)
    elif l1:
        model = estimators.Lasso(l1 / 2, positive=positive)
    else:
        model = estimators.Ridge(l2 * total, positive=positive)
    return model.fit(FORMS[random.integers(3)](x), y, weights)


def row_terms(family, scores, y):
    """The slope of each row's loss along each score, and a root R of its curvature RᵀR."""
    if family == "linear":
        return 2 * (scores - y[:, None]), np.full((len(y), 1, 1), np.sqrt(2))
    if family == "poisson":
        return np.exp(scores) - y[:, None], np.exp(scores / 2)[:, :, None]
    if family == "logistic":
        sides = 1 - 2.0 * y[:, None]
        root = np.sqrt(scipy.special.expit(scores) * scipy.special.expit(-scores))
        return sides * scipy.special.expit(sides * scores), root[:, :, None]
    shares = scipy.special.softmax(scores, axis=1)
    apart = np.eye(scores.shape[1]) - shares[:, None, :]
    diagonal = np.arange(scores.shape[1])
    apart[:, diagonal, diagonal] = shares @ (1 - np.eye(scores.shape[1]))  # 1 − p would cancel.
    return -apart[np.arange(len(y)), y], np.sqrt(shares)[:, :, None] * apart


def error_of(family, model, x, y, weights, l1=0.0, l2=0.0, positive=False):
    """How far a Newton step, by SVD, moves a typical score. A zero that is not held counts as free."""
    slopes, shares = np.atleast_2d(model.coef_), weights / weights.sum()
    scores = x @ slopes.T + model.intercept_
    mean = shares @ x
    spread = np.sqrt(shares @ (x - mean) ** 2)
    spread[spread <= 1e-13 * abs(mean)] = np.inf
    a = np.column_stack([(x - mean) / spread, np.ones(len(x))])
    pulls, roots = row_terms(family, scores, y)
    outputs = len(slopes)
    zero = np.zeros((outputs, 1))
    gradient = pulls.T * shares @ a + np.hstack([(2 * l2 * slopes + l1 * np.sign(slopes)) / spread, zero])
    held = np.hstack([slopes == 0, zero]).astype(bool) & bool(l1 or positive)
    excess = (-gradient if positive else abs(gradient)) - np.append(l1 / spread, 0)
    held &= excess < 1e-9 * abs(pulls).mean() + 1e-13 * abs(y).max()
    gradient = np.where(held, 0, gradient)
    if l1 or positive:
        entering = np.hstack([slopes == 0, zero]).astype(bool) & ~held
        gradient[entering] = (np.sign(gradient) * excess)[entering]
    root = np.einsum("ikl,ij->iklj", roots, a * np.sqrt(shares)[:, None]).reshape(-1, gradient.size)
    ridge = np.diag(np.tile(np.append(np.sqrt(2 * l2) / spread, 0), outputs))
    free = ~held.ravel()
    root = np.vstack([root, ridge])[:, free]
    lengths = np.maximum(np.linalg.norm(root, axis=0), 1e-100)
    _, values, vectors = np.linalg.svd(root / lengths, full_matrices=False)
    kept = values > 1e-9 * values[0]
    values, vectors, scaled = values[kept], vectors[kept], gradient.ravel()[free] / lengths
    step = np.zeros(gradient.size)
    step[free] = vectors.T @ (vectors @ scaled / values**2) / lengths
    moves = a @ step.reshape(outputs, -1).T
    if outputs > 1:
        moves -= moves.mean(axis=1, keepdims=True)
    unit = max(y.std(), 1e-6 * abs(y).max()) if family == "linear" else max(1, scores.std())
    # Along a flat floor no slope may be left, and a bound must hold.
    floor = abs((scaled - vectors.T @ (vectors @ scaled)) * lengths).max()
    return np.inf if positive and slopes.min() < 0 else max(np.sqrt((shares @ moves**2).max()), floor) / unit


def judge(random, family, x, y, separable=False, weighted=True, **penalty):
    weights = random.uniform(0.2, 3, len(y)) if weighted and random.random() < 0.3 else np.ones(len(y))
    model = fitted(random, family, x, y, weights, **penalty)
    story = f"{family}, {x.shape[0]} x {x.shape[1]}, {penalty}. {model.message_}"
    if separable:
        # The right answer is to say so, and any other counts as a miss.
        if model.outcome_ == "separable":
            return Trial("converged", True, story=story)
        return Trial(model.outcome_, False, story=f"Separable. {story}")
    error = error_of(family, model, x, y, weights, **penalty)
    return Trial(model.outcome_, error <= 1e-5, story=f"Error {error:.1e}. {story}")


def some_table(random, family, rows=None, strength=1.0):
    z = plain_columns(random, rows or random.choice([12, 30, 80]), random.integers(1, 7))
    return z, drawn_targets(random, family, z, strength)


def any_family(random):
    family = random.choice(FAMILY_NAMES)
    z, y = some_table(random, family, strength=random.choice([0.3, 1, 4]))
    return judge(random, family, disguised(random, z), y, family != "linear" and is_separable(family, z, y))


def least_squares_by_construction(random):
    """The residuals are made orthogonal to the columns, so the coefficients are known."""
    rows, columns = random.integers(15, 60), random.integers(1, 10)
    basis = np.linalg.qr(np.column_stack([np.ones(rows), random.normal(size=(rows, columns + 1))]))[0]
    z = (
        basis[:, 1:-1]
        * powers_of_ten(random, -random.choice([0, 2, 4]), 0, columns)
        @ rotation(random, columns)
    )
    units, truth = powers_of_ten(random, -6, 6, columns), random.normal(size=(random.choice([1, 3]), columns))
    y = z @ truth.T + 0.01 * basis[:, -1:] + 3
    model = estimators.LinearRegression().fit(FORMS[random.integers(3)]((z + 1) * units), y)
    error = abs(model.coef_ * units - truth).max() / abs(truth).max()
    return Trial(model.outcome_, error <= 1e-5, story=f"Error {error:.1e}. {model.message_}")


def completely_separable(random):
    family = random.choice(["logistic", "softmax"])
    z = random.normal(size=(random.choice([12, 40, 200]), random.integers(1, 7)))
    side = z @ random.normal(size=z.shape[1])
    cuts = np.quantile(side, [0.3, 0.7] if family == "softmax" else [random.uniform(0.1, 0.9)])
    return judge(random, family, disguised(random, z), np.searchsorted(cuts, side), separable=True)


def quasi_separable(random):
    """A few rows share a level of their own, and one class or a count of zero."""
    family = random.choice(FAMILY_NAMES[1:])
    z, y = some_table(random, family, rows=random.choice([30, 200]))
    level = np.arange(len(y)) >= len(y) - random.integers(1, 6)
    y[level] = 0
    return judge(random, family, disguised(random, np.column_stack([z, level])), y, separable=True)


def nearly_certain(random):
    """Strong effects of long-tailed columns, which fit many rows to within rounding."""
    family = random.choice(["logistic", "softmax", "softmax", "poisson"])
    z = plain_columns(random, random.choice([8, 20, 60, 150]), random.integers(2, 9))
    z[:, 0] = np.exp(2 * random.normal(size=len(z))) if random.random() < 0.4 else z[:, 0]
    y = drawn_targets(random, family, z, random.choice([2, 10]))
    return judge(random, family, disguised(random, z), y, is_separable(family, z, y), weighted=False)


def almost_separable(random):
    """Only pairs of rows that cross the boundary, by little, keep the fit finite."""
    columns = random.integers(1, 5)
    z = random.normal(size=(random.choice([20, 100]), columns))
    crossing = random.normal(size=(2 * columns, columns))
    crossing[:, 0] = powers_of_ten(random, -4, -1)
    mirrored = crossing * np.r_[-1, np.ones(columns - 1)]
    y = np.r_[z[:, 0] > 0, np.zeros(len(crossing)), np.ones(len(crossing))].astype(int)
    z = np.vstack([z, crossing, mirrored])
    return judge(random, "logistic", disguised(random, z), y, is_separable("logistic", z, y))


def rank_deficient(random):
    """With copies and sums of columns, a constant one, or every level of a factor."""
    family = random.choice(FAMILY_NAMES)
    z, y = some_table(random, family, rows=80)
    extras = [z[:, :1], z[:, :1] + 2 * z[:, -1:], np.ones((80, 1)), np.eye(3)[random.integers(0, 3, 80)]]
    z = np.hstack([z, *(extras[k] for k in random.permutation(4)[: random.integers(1, 4)])])
    x = random.permutation(z, axis=1) * powers_of_ten(random, -3, 3, z.shape[1])
    return judge(random, family, x, y, family != "linear" and is_separable(family, z, y))


def some_penalty(random, family, x, y):
    l1 = 0.0
    if family != "poisson" and random.random() < 0.5:
        steepest = abs((x - x.mean(axis=0)).T @ (y if family == "linear" else y == 0)).max() / len(y)
        l1 = max(steepest * powers_of_ten(random, -4, 0), 1e-12)
    only_l1 = l1 > 0 and (family == "linear" or random.random() < 0.6)
    return {"l1": l1, "l2": 0.0 if only_l1 else powers_of_ten(random, -6, 0)}


def penalised(random):
    """Some are separable or have a repeated column, which the penalty must make good."""
    family = random.choice(FAMILY_NAMES)
    z, y = some_table(random, family, strength=random.choice([1, 10]))
    x = disguised(random, z, spread=random.choice([0, 2]))
    x = np.column_stack([x, x[:, 0]]) if random.random() < 0.3 else x
    return judge(random, family, x, y, **some_penalty(random, family, x, y))


def wide(random):
    family = random.choice(FAMILY_NAMES)
    z = plain_columns(
        random, random.integers(6, 20), random.choice([25, 45] if family == "softmax" else [25, 150])
    )
    z[-1] = z[0] if random.random() < 0.2 else z[-1]
    x, y = disguised(random, z, spread=random.choice([0, 1])), drawn_targets(random, family, z, 3)
    return judge(random, family, x, y, **some_penalty(random, family, x, y))


def not_negative(random):
    z = plain_columns(random, random.choice([10, 40]), random.choice([2, 6, 20, 150], p=[0.3, 0.3, 0.3, 0.1]))
    x, y = disguised(random, z, spread=random.choice([0, 2])), drawn_targets(random, "linear", z)
    x = np.column_stack([x, x[:, 0]]) if random.random() < 0.2 else x
    penalty = some_penalty(random, "linear", x, y) if random.random() < 0.5 else {}
    return judge(random, "linear", x, y, positive=True, **penalty)


FAMILIES = (
    any_family,
    least_squares_by_construction,
    completely_separable,
    penalised,
    quasi_separable,
    nearly_certain,
    almost_separable,
    rank_deficient,
    penalised,
    wide,
    not_negative,
)
