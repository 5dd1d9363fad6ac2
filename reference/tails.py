"""Writes crates/bayes-core/tests/distributions/tails.txt to standard output. Needs mpmath.

Each row has a distribution, its arguments, a double x, the side of the smaller tail, that tail's
probability, and the log-density at x. Gamma and beta tails are found by integrating the density in
45-digit arithmetic, which shares nothing with the series and fractions that they test.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from mpmath import mp, mpf

mp.dps = 45
Real = Any
Function = Callable[[Real], Real]

SHAPES = [0.5, 1.5, 10.5, 150.0, 1e4, 1e6, 1e9]
PAIRS = [(a, b) for a in SHAPES for b in SHAPES if a <= b] + [
    (30.0, 0.5),
    (1e9, 2.5),
    (3e8, 7e7),
]
# Roughly minus the logarithms of the tails tried: from 0.3 to 1e-300.
DEPTHS = [0.15, 2.0, 12.0, 90.0, 685.0]


@dataclass
class Kernel:
    """A density that is log-concave in the coordinate u, with its mode and width there."""

    ln_density: Function
    mode: Real
    width: Real

    def point(self, side: int, depth: float) -> Real:
        """The u at which the density has fallen by `depth`."""
        target = self.ln_density(self.mode) - depth
        near, far = mpf(0), self.width
        while self.ln_density(self.mode + side * far) > target:
            near, far = far, 2 * far
        for _ in range(20):
            middle = (near + far) / 2
            above = self.ln_density(self.mode + side * middle) > target
            near, far = (middle, far) if above else (near, middle)
        return self.mode + side * far

    def tail(self, u: Real, side: int) -> Real:
        """The probability beyond u."""
        top = self.ln_density(u)
        step = self.width / 1024
        while top - self.ln_density(u + side * step) < 1:
            step *= 2

        def relative(t: Real) -> Real:
            return mp.exp(max(self.ln_density(u + side * step * t) - top, -200))

        knots = [0, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64]
        integral, error = mp.quad(
            relative, knots, method="gauss-legendre", maxdegree=4, error=True
        )
        assert error < 1e-18 * integral
        return mp.exp(top) * step * integral


def gamma(a: Real) -> Kernel:
    """In u = ln x."""
    constant = mp.loggamma(a)
    return Kernel(lambda u: a * u - mp.exp(u) - constant, mp.log(a), 1 / mp.sqrt(a))


def beta(a: Real, b: Real) -> Kernel:
    """In u = ln(x/(1 - x))."""
    a, b = mpf(a), mpf(b)
    constant = mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)
    return Kernel(
        lambda u: a * u - (a + b) * mp.log(1 + mp.exp(u)) - constant,
        mp.log(a / b),
        mp.sqrt(1 / a + 1 / b),
    )


def row(name: str, x: float, side: int, tail: Real, ln_density: Real) -> Iterator[str]:
    if 1e-305 < tail < 0.5:
        which = "upper" if side > 0 else "lower"
        yield f"{name} {x!r} {which} {float(tail)!r} {float(ln_density)!r}"


def mapped(name: str, kernel: Kernel, to_x: Function, to_u: Function) -> Iterator[str]:
    """Rows for a monotone function of the kernel's variable."""
    for side in (-1, 1):
        for depth in DEPTHS:
            x = float(to_x(kernel.point(side, depth)))
            if 1e-300 < x < 1e300 and mp.isfinite(u := to_u(mpf(x))):
                step = abs(to_x(u + 1e-15) - to_x(u - 1e-15)) / 2e-15
                rises = 1 if to_x(u + 1) > to_x(u) else -1
                ln_density = kernel.ln_density(u) - mp.log(step)
                yield from row(name, x, side * rises, kernel.tail(u, side), ln_density)


def scaled(name: str, kernel: Kernel, scale: Real, power: int = 1) -> Iterator[str]:
    """Rows for x = scale * exp(power * u)."""
    return mapped(
        name,
        kernel,
        lambda u: scale * mp.exp(power * u),
        lambda x: power * mp.log(x / scale),
    )


def student(df: float) -> Iterator[str]:
    kernel = beta(0.5, df / 2)
    for side, depth in [(-1, 1.0), *((1, depth) for depth in DEPTHS)]:
        x = float(mp.sqrt(df * mp.exp(kernel.point(side, depth))))
        if x < 1e300:
            u = mp.log(mpf(x) ** 2 / df)
            beyond = kernel.tail(u, 1) if side > 0 else 1 - kernel.tail(u, -1)
            yield from row(
                f"student:{df},0,1", x, 1, beyond / 2, kernel.ln_density(u) - mp.log(x)
            )


def count(
    name: str,
    mean: float,
    sd: float,
    last: float,
    law: Callable[[int], tuple[Kernel, Real, Real]],
) -> Iterator[str]:
    """Rows for a count k, where `law` gives a kernel, the u below which it holds P(X > k), and ln P(k)."""
    for k in sorted({max(0, round(mean + z * sd)) for z in (-35, -5, -1, 1, 5, 35)}):
        if k < last:
            kernel, u, ln_mass = law(k)
            side = 1 if u < kernel.mode else -1
            yield from row(name, float(k), side, kernel.tail(u, -side), ln_mass)


def poisson(mean: float) -> Iterator[str]:
    def law(k: int) -> tuple[Kernel, Real, Real]:
        return gamma(k + 1), mp.log(mean), k * mp.log(mean) - mean - mp.loggamma(k + 1)

    return count(f"poisson:{mean}", mean, mean**0.5, mp.inf, law)


def binomial(n: float, p: float) -> Iterator[str]:
    def law(k: int) -> tuple[Kernel, Real, Real]:
        ln_mass = mp.log(mp.binomial(n, k)) + k * mp.log(p) + (n - k) * mp.log1p(-p)
        return beta(k + 1, n - k), mp.log(p) - mp.log1p(-p), ln_mass

    return count(f"binomial:{n},{p}", n * p, (n * p * (1 - p)) ** 0.5, n, law)


def negative_binomial(a: float, p: float) -> Iterator[str]:
    def law(k: int) -> tuple[Kernel, Real, Real]:
        ln_mass = (
            mp.log(mp.binomial(mpf(a) + k - 1, k)) + a * mp.log(p) + k * mp.log1p(-p)
        )
        return beta(k + 1, a), mp.log1p(-p) - mp.log(p), ln_mass

    return count(
        f"negative_binomial:{a},{p}",
        a * (1 - p) / p,
        (a * (1 - p)) ** 0.5 / p,
        mp.inf,
        law,
    )


def beta_binomial(n: int, a: float, b: float) -> Iterator[str]:
    masses = [
        mp.binomial(n, k) * mp.beta(a + k, b + n - k) / mp.beta(a, b)
        for k in range(n + 1)
    ]
    for k in (0, n // 10, n // 2, n - 1):
        for side, tail in ((-1, sum(masses[: k + 1])), (1, sum(masses[k + 1 :]))):
            yield from row(
                f"beta_binomial:{n},{a},{b}", float(k), side, tail, mp.log(masses[k])
            )


def elementary() -> Iterator[str]:
    laws: list[tuple[str, Function, list[float]]] = [
        ("normal:1,2", lambda x: mp.ncdf(x, 1, 2), [-73, -9, 0.5, 4, 74]),
        ("lognormal:1,2", lambda x: mp.ncdf(mp.log(x), 1, 2), [1e-30, 0.5, 40, 1e32]),
        (
            "cauchy:1,2",
            lambda x: 0.5 + mp.atan((x - 1) / 2) / mp.pi,
            [-1e299, -3, 2, 1e9],
        ),
        (
            "laplace:1,2",
            lambda x: 0.5 - mp.sign(x - 1) * mp.expm1(-abs(x - 1) / 2) / 2,
            [-1300, 0.5, 30],
        ),
        ("exponential:2", lambda x: -mp.expm1(-2 * x), [1e-300, 0.1, 7, 340]),
        ("weibull:2.5,3", lambda x: -mp.expm1(-((x / 3) ** 2.5)), [1e-110, 2, 4, 40]),
        ("pareto:2,1.5", lambda x: 1 - (2 / x) ** 1.5, [2 + 1e-9, 2.5, 9, 1e190]),
        ("uniform:-1,3", lambda x: (x + 1) / 4, [-1 + 1e-12, 0.5, 3 - 1e-12]),
    ]
    with mp.workdps(700):
        for name, cdf, points in laws:
            for x in map(mpf, points):
                step = abs(x) * mpf("1e-30")
                ln_density = mp.log((cdf(x + step) - cdf(x - step)) / (2 * step))
                yield from row(name, float(x), -1, cdf(x), ln_density)
                yield from row(name, float(x), 1, 1 - cdf(x), ln_density)


def rows() -> Iterator[str]:
    yield from elementary()
    for a in SHAPES:
        yield from scaled(f"gamma:{a},1", gamma(a), 1)
        yield from student(a)
        yield from poisson(a)
    for a in (0.5, 150.0, 1e9):
        yield from scaled(f"gamma:{a},0.3", gamma(a), 1 / mpf(0.3))
        yield from scaled(f"chi_squared:{2 * a}", gamma(a), 2)
        yield from scaled(f"inverse_gamma:{a},3", gamma(a), 3, -1)
        yield from negative_binomial(a, 0.3)
    for a, b in PAIRS:
        yield from mapped(
            f"beta:{a},{b}",
            beta(a, b),
            lambda u: 1 / (1 + mp.exp(-u)),
            lambda x: mp.log(x) - mp.log1p(-x),
        )
    for a, b in [(0.5, 0.5), (2.5, 5e8), (40.0, 40.0), (1e6, 2.5), (5e8, 3e8)]:
        yield from scaled(f"f:{2 * a},{2 * b}", beta(a, b), mpf(b) / a)
        yield from scaled(f"beta_prime:{a},{b},3", beta(a, b), 3)
    for n, p in [(12.0, 0.3), (1e4, 0.999), (1e9, 1e-8), (1e9, 0.3)]:
        yield from binomial(n, p)
    yield from beta_binomial(7, 3.5, 4.5)
    yield from beta_binomial(900, 800.5, 100.5)


if __name__ == "__main__":
    print(
        "# Made by reference/tails.py: distribution, x, side, tail probability, log-density."
    )
    print("\n".join(rows()))
