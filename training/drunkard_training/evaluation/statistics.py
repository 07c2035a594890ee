"""Intervals and tests for the mean of outcomes that lie between two known bounds.

The method is Gaffke's (2005): weight the sample, plus one extra outcome at a bound, by a flat
Dirichlet draw, and take a quantile of the weighted mean. Here that mean's distribution is the beta
with the same first two moments. For outcomes of 0 and 1 this is exactly Clopper-Pearson, and with
fractional outcomes it narrows with their real variance.
"""

import dataclasses
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

ALPHA = 0.05

Verdict = Literal["better", "worse", "inconclusive"]
"""Whether an agent loses less or more than another, or the games cannot tell."""


@dataclasses.dataclass(frozen=True)
class Sample:
    """Independent outcomes from `lowest` to 1, as their count, sum and sum of squares."""

    count: float = 0
    total: float = 0.0
    squares: float = 0.0
    lowest: float = 0.0

    def plus(self, outcomes: NDArray[np.float64]) -> "Sample":
        """A new sample, which has these outcomes too."""
        return Sample(
            self.count + len(outcomes),
            self.total + float(outcomes.sum()),
            self.squares + float(np.square(outcomes).sum()),
            self.lowest,
        )

    @property
    def mean(self) -> float:
        """The mean outcome."""
        return self.total / self.count

    def interval(self, alpha: float = ALPHA) -> tuple[float, float]:
        """Where the true mean lies, with confidence 1 - `alpha`."""
        low = 0.0
        beta = self._beta(extra=self.lowest)
        if beta:
            low = float(special.betaincinv(*beta, alpha / 2))
        high = 1.0
        beta = self._beta(extra=1.0)
        if beta:
            high = float(special.betainccinv(*beta, alpha / 2))
        span = 1 - self.lowest  # A beta distribution goes from 0 to 1.
        return self.lowest + span * low, self.lowest + span * high

    def p_value(self, null: float) -> float:
        """Two-sided. It is under `alpha` just when the interval leaves `null` out."""
        share = (null - self.lowest) / (1 - self.lowest)
        tails = [0.5]  # So the p-value is at most 1.
        beta = self._beta(extra=self.lowest)
        if beta:
            tails.append(float(special.betainc(*beta, share)))
        beta = self._beta(extra=1.0)
        if beta:
            tails.append(float(special.betaincc(*beta, share)))
        return 2 * min(tails)

    def smallest_edge(self, alpha: float = ALPHA) -> float:
        """How far from the null the mean would have had to be for a verdict, either way."""
        low, high = self.interval(alpha)
        return max(self.mean - low, high - self.mean)

    def _beta(self, extra: float) -> tuple[float, float] | None:
        """The two parameters of the mean's distribution, with one more outcome at `extra`.

        None if all outcomes are at that bound, which is then the interval's end.
        """
        count = self.count + 1
        span = 1 - self.lowest
        mean = (self.total + extra) / count
        variance = ((self.squares + extra**2) / count - mean**2) / span**2 / (count + 1)
        if variance <= 0:
            return None
        share = (mean - self.lowest) / span
        weight = share * (1 - share) / variance - 1
        return share * weight, (1 - share) * weight


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values: those under `ALPHA` hold together with confidence 1 - `ALPHA`."""
    order = np.argsort(p_values, kind="stable")
    stepped = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(stepped), 1)
    return [float(p_value) for p_value in adjusted]


class Judgement(NamedTuple):
    """What one of several tests found."""

    interval: tuple[float, float]
    """95%, for this test alone."""
    p_value: float
    holm_p_value: float
    verdict: Verdict
    """The verdicts of all the tests hold together."""
    smallest_edge: float


def judge_together(tests: Sequence[tuple[Sample, float]]) -> list[Judgement]:
    """Each test is a sample, and the mean that it would have if nothing mattered."""
    p_values = [sample.p_value(null) for sample, null in tests]
    judgements = []
    for (sample, null), raw, adjusted in zip(tests, p_values, holm(p_values), strict=True):
        verdict = _verdict(sample.mean, null, adjusted)
        edge = sample.smallest_edge(ALPHA / len(tests))
        judgements.append(Judgement(sample.interval(), raw, adjusted, verdict, edge))
    return judgements


def _verdict(mean: float, null: float, p_value: float) -> Verdict:
    if p_value >= ALPHA:
        return "inconclusive"
    if mean < null:  # Outcomes are losses, so less is better.
        return "better"
    return "worse"


def paired(first: NDArray[np.float64], second: NDArray[np.float64]) -> Sample:
    """Two agents' shares of the loss as differences, on the deals that both have played."""
    games = min(len(first), len(second))
    return Sample(lowest=-1).plus(first[:games] - second[:games])


def across_seeds(rates: Sequence[float]) -> tuple[float, float] | None:
    """Student's 95% interval for the mean rate of a training recipe. One seed gives none."""
    if len(rates) < 2:
        return None
    error = np.std(rates, ddof=1) / np.sqrt(len(rates))
    reach = float(special.stdtrit(len(rates) - 1, 1 - ALPHA / 2) * error)
    return max(float(np.mean(rates)) - reach, 0.0), min(float(np.mean(rates)) + reach, 1.0)
