"""R-hat, effective sample size and Geweke's z, for many series at once.

R-hat and ESS follow Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), with ArviZ's
conventions. Geweke's z follows R's coda. Every function takes (chain, draw, ...).
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from scipy import fft, special

from ..protocol import Array, row_blocks

TAIL = 0.05
CACHE_VALUES = 120_000  # a block's working arrays then stay in the processor's cache
TIED_SHARE = 0.01  # the order within a shorter run of equal values does not matter
FIRST_LAGS = 40  # enough for a series that mixes well; others are done again with every lag


def rhat_and_ess(draws: Array) -> Array:
    """Rank-normalised split R-hat, bulk ESS and tail ESS, stacked as (3, ...).

    One chain is judged by its two halves. All three are NaN for a series that is not finite,
    and R-hat is NaN for one that is constant.
    """
    chains, length = draws.shape[:2]
    half = length // 2
    even = np.delete(draws, half, axis=1) if length % 2 else draws
    series = even.reshape(2 * chains * half, -1)
    result = np.empty((3, series.shape[1]))
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        for block in row_blocks(series.shape[1], len(series), CACHE_VALUES):
            # Centred first, so that single precision keeps the draws apart.
            centred = (series[:, block] - series[0, block]).astype(np.float32)
            result[:, block] = _block_statistics(np.ascontiguousarray(centred.T), 2 * chains)
    return result.reshape(3, *draws.shape[2:])


def _block_statistics(values: Array, halves: int) -> Array:
    """`values` is (series, draw), with the half-chains end to end."""
    count, total = values.shape
    finite = np.isfinite(values).all(axis=1)
    values[~finite] = 0
    split = (count, halves, -1)

    scores, order = _normal_scores(values)
    ranks = [total // 2 - 1, total // 2, int(TAIL * (total - 1)), int((1 - TAIL) * (total - 1))]
    below, above, *tails = _order_statistics(values, order, ranks)
    folded, _ = _normal_scores(np.abs(values - (below + above) / 2))
    rhat = np.fmax(_rhat(scores.reshape(split)), _rhat(folded.reshape(split)))

    bulk = _ess(scores.reshape(split))
    low, high = (_ess((values <= tail).astype(np.float32).reshape(split)) for tail in tails)
    return np.where(finite, [rhat, bulk, np.minimum(low, high)], np.nan)


def _normal_scores(values: Array) -> tuple[Array, Array]:
    """The normal score of each value's rank in its series, and the flat positions by rank.

    Each value's lowest bits are replaced by its position, so that a plain sort, at a third of
    argsort's cost, gives the order. Neighbours that agree to about four digits may swap ranks.
    """
    count, total = values.shape
    position_bits = np.int32(2 ** (total - 1).bit_length() - 1)
    bits = values.view(np.int32)
    keys = bits ^ ((bits >> 31) & np.int32(2**31 - 1))  # integers in the order of the floats
    keys &= ~position_bits
    keys |= np.arange(total, dtype=np.int32)
    keys.sort(axis=1)
    order = (keys & position_bits) + np.arange(0, count * total, total)[:, None]
    keys &= ~position_bits

    table = _score_table(total)
    scores = np.empty(count * total, np.float32)
    scores[order] = table[::2].copy()
    run = max(1, int(TIED_SHARE * total))
    tied = (keys[:, run:] == keys[:, :-run]).any(axis=1)
    if tied.any():
        scores[order[tied]] = table[_doubled_mid_ranks(keys[tied, 1:] == keys[tied, :-1])]
    return scores.reshape(count, total), order


def _order_statistics(values: Array, order: Array, ranks: list[int]) -> Array:
    """The values at `ranks`, as (rank, series, 1), with any swapped neighbours put right."""
    reach = 4
    near = np.add.outer(ranks, np.arange(-reach, reach + 1)).clip(0, values.shape[1] - 1)
    return np.sort(values.ravel()[order[:, near]])[:, :, reach].T[:, :, None]


@lru_cache(maxsize=4)
def _score_table(total: int) -> Array:
    """Blom's normal scores for the ranks 1, 1.5, 2 ... total."""
    ranks = np.arange(2, 2 * total + 1) / 2
    return np.asarray(special.ndtri((ranks - 3 / 8) / (total + 1 / 4)), np.float32)


def _doubled_mid_ranks(repeats: Array) -> Array:
    """For each sorted value, the sum of the first and last positions of its run of equals."""
    position = np.arange(repeats.shape[1] + 1)
    first = np.where(np.pad(repeats, ((0, 0), (1, 0))), 0, position)
    last = np.where(np.pad(repeats, ((0, 0), (0, 1))), position[-1], position)
    first = np.maximum.accumulate(first, axis=1)
    last = np.minimum.accumulate(last[:, ::-1], axis=1)[:, ::-1]
    return np.asarray(first + last)


def _rhat(values: Array) -> Array:
    """`values` is (series, half-chain, draw), of order 1."""
    length = values.shape[2]
    means = np.einsum("shd->sh", values).astype(float) / length
    squares = np.einsum("shd,shd->sh", values, values) / length
    within = np.maximum((squares - means**2).mean(axis=1), 0) * length / (length - 1)
    return np.asarray(np.sqrt((length - 1) / length + means.var(axis=1, ddof=1) / within))


def _ess(values: Array, lags: int = FIRST_LAGS) -> Array:
    """`values` is (series, half-chain, draw). Geyer's initial monotone sequence ends the sum."""
    count, halves, length = values.shape
    total = halves * length
    means = np.einsum("shd->sh", values) / length
    size = fft.next_fast_len(length + min(length, lags), real=True)
    padded = np.zeros((count, halves, size), np.float32)
    np.subtract(values, means[:, :, None], out=padded[:, :, :length])
    parts = fft.rfft(padded).view(np.float32)
    power = np.einsum("shf,shf->sf", parts, parts)
    every_pair = max(0, (length - 3) // 2)
    last_pair = min(every_pair, (size - length - 1) // 2)
    covariance = fft.irfft(power[:, ::2] + power[:, 1::2], size)[:, : 2 * last_pair + 2] / total

    within = covariance[:, :1] * length / (length - 1)
    pooled = covariance[:, :1] + means.var(axis=1, ddof=1, keepdims=True)
    correlation = 1 - (within - covariance) / pooled
    correlation[:, 0] = 1
    pairs = correlation[:, ::2] + correlation[:, 1::2]
    monotone = np.minimum.accumulate(pairs[:, :-1], axis=1)
    stop = (monotone > 0).sum(axis=1)
    series = np.arange(count)
    extra = correlation[series, 2 * stop]
    extra = np.where((extra > 0) | (pairs[series, stop] >= 0), extra, 0)
    time = 2 * np.maximum(monotone, 0).sum(axis=1) - 1 + extra
    ess = np.where(pooled[:, 0] > 0, total / np.maximum(time, 1 / np.log10(total)), total)
    unfinished = stop == last_pair
    if last_pair < every_pair and unfinished.any():
        ess[unfinished] = _ess(values[unfinished], length)
    return ess


def geweke_z(draws: Array) -> Array:
    """Each chain's first tenth against its last half, as a z score: (chain, ...)."""
    series = np.moveaxis(np.asarray(draws, float), 1, -1)
    steps = series.shape[-1] - 1
    early = series[..., : int(np.ceil(1 + 0.1 * steps))]
    late = series[..., steps // 2 :]
    with np.errstate(divide="ignore", invalid="ignore"):
        error = np.sqrt(_variance_of_mean(early) + _variance_of_mean(late))
        return np.asarray((early.mean(axis=-1) - late.mean(axis=-1)) / error)


def _variance_of_mean(series: Array) -> Array:
    """From the spectrum at zero of the autoregression with the best AIC (Levinson-Durbin)."""
    length = series.shape[-1]
    centred = series - series.mean(axis=-1, keepdims=True)
    orders = min(length - 1, int(10 * np.log10(length)))
    power = np.abs(fft.rfft(centred, 2 * length)) ** 2
    covariance = np.moveaxis(fft.irfft(power)[..., : orders + 1], -1, 0) / length

    coefficients = covariance[:0]
    innovation = covariance[0]
    best_aic = length * np.log(innovation)
    spectrum = innovation * length / (length - 1)
    for order in range(1, orders + 1):
        explained = (coefficients * covariance[order - 1 : 0 : -1]).sum(axis=0)
        partial = (covariance[order] - explained) / innovation
        coefficients = np.concatenate([coefficients - partial * coefficients[::-1], [partial]])
        innovation = innovation * (1 - partial**2)
        aic = length * np.log(innovation) + 2 * order
        candidate = innovation * length / (length - order - 1) / (1 - coefficients.sum(axis=0)) ** 2
        spectrum = np.where(aic < best_aic, candidate, spectrum)
        best_aic = np.fmin(aic, best_aic)
    return np.asarray(spectrum / length)
