"""Features of the centred signal's products with its own past."""

import numpy as np
from scipy.fft import next_fast_len

from ictal.features.batch import Array, Batch, Count, Dimension, Named, centred, entropy_bits, kernel, once_per_batch
from ictal.features.fourier import padded_rfft
from ictal.features.simd import load, spread, store

LAGS_AT_ONCE = 32
# Up to here, summing products is quicker than an FFT.
_DIRECT_LAGS = 256


def decorr_time(batch: Batch) -> Array:
    """Seconds until the autocorrelation first reaches zero."""
    lags, rows = batch.undefined(), np.flatnonzero(batch.variance)
    for start in range(0, _DIRECT_LAGS, LAGS_AT_ONCE):
        products = _products(batch, rows, start) if start else _early_products(batch, LAGS_AT_ONCE)[rows]
        found = products.min(axis=1) <= 0
        lags[rows[found]] = start + np.argmax(products[found] <= 0, axis=1)
        rows = rows[~found]
        if not len(rows):
            break
    else:
        lags[rows] = np.argmax(lagged_products(centred(batch)[rows]) <= 0, axis=1)
    return lags / batch.sfreq


def ar_coefs(batch: Batch, *, order: Count = 12) -> Named:
    """The a[k] of x[t] = a[1] x[t-1] + ... + noise, from the Yule-Walker equations."""
    coefs = np.full((batch.n_rows, order), np.nan)
    if batch.n_times > order:
        _levinson(_early_products(batch, max(order + 1, LAGS_AT_ONCE)), coefs)
    return {str(lag + 1): values for lag, values in enumerate(batch.unless_flat(coefs.T))}


def svd_entropy(batch: Batch, *, tau: Count = 2, emb: Dimension = 10) -> Array:
    """Shannon's entropy of the delay embedding's singular values (Roberts et al. 1999)."""
    return entropy_bits(_singular_shares(batch, tau, emb))


def svd_fisher_info(batch: Batch, *, tau: Count = 2, emb: Dimension = 10) -> Array:
    """The sum of (s[k+1] - s[k])² / s[k] over the delay embedding's singular values s, in falling order."""
    shares = _singular_shares(batch, tau, emb)
    return (np.diff(shares) ** 2 / np.maximum(shares[:, :-1], 1e-300)).sum(axis=1)


def lagged_products(x: Array) -> Array:
    """The sum of x[t] x[t + lag] for every row and lag."""
    n = x.shape[1]
    length = next_fast_len(2 * n - 1, real=True)
    spectra = padded_rfft(x, length)
    spectra *= spectra.conj()
    return np.fft.irfft(spectra, length)[:, :n]


@once_per_batch
def _early_products(batch: Batch, n_lags: int) -> Array:
    return np.hstack([_products(batch, np.arange(batch.n_rows), start) for start in range(0, n_lags, LAGS_AT_ONCE)])


def _products(batch: Batch, rows: Array, start: int) -> Array:
    """The lagged products of these rows for one block of lags."""
    out = np.empty((len(rows), LAGS_AT_ONCE))
    _sum_products(centred(batch), rows, start, np.zeros(batch.n_times + LAGS_AT_ONCE), out)
    return out


@once_per_batch
def _singular_shares(batch: Batch, tau: int, emb: int) -> Array:
    """The singular values over their sum, from the eigenvalues of the small Gram matrix."""
    if batch.n_times - (emb - 1) * tau < emb:
        return np.full((batch.n_rows, emb), np.nan)
    gram = np.zeros((batch.n_rows, emb, emb))
    _embedding_gram(centred(batch), _early_products(batch, max((emb - 1) * tau + 1, LAGS_AT_ONCE)), tau, gram)
    values = np.sqrt(np.maximum(np.linalg.eigvalsh(gram)[:, ::-1], 0))
    return values / values.sum(axis=1, keepdims=True)


@kernel
def _sum_products(x: Array, rows: Array, start: int, padded: Array, out: Array) -> None:
    for index, row in enumerate(rows):
        for t in range(x.shape[1]):
            padded[t] = x[row, t]
        sums = spread(0.0, LAGS_AT_ONCE)
        for t in range(x.shape[1] - start):
            sums = sums + spread(padded[t], LAGS_AT_ONCE) * load(padded, start + t, LAGS_AT_ONCE)
        store(out, index * LAGS_AT_ONCE, sums)


@kernel
def _levinson(lagged: Array, out: Array) -> None:
    for row in range(len(out)):
        a, products, error = out[row], lagged[row], lagged[row, 0]
        for k in range(len(a) if error > 0 else 0):
            unexplained = products[k + 1]
            for j in range(k):
                unexplained -= a[j] * products[k - j]
            a[k] = reflection = unexplained / error
            for j in range((k + 1) // 2):
                a[j], a[k - 1 - j] = a[j] - reflection * a[k - 1 - j], a[k - 1 - j] - reflection * a[j]
            error *= 1 - reflection * reflection


@kernel
def _embedding_gram(x: Array, lagged: Array, tau: int, out: Array) -> None:
    """The lower triangle. Along a diagonal, each entry is the last with ``tau`` terms exchanged."""
    emb = out.shape[1]
    n = x.shape[1] - (emb - 1) * tau
    for row in range(len(x)):
        for gap in range(emb):
            lag, total = gap * tau, lagged[row, gap * tau]
            for t in range(n, x.shape[1] - lag):
                total -= x[row, t] * x[row, t + lag]
            out[row, gap, 0] = total
            for j in range(1, emb - gap):
                for t in range((j - 1) * tau, j * tau):
                    total += x[row, t + n] * x[row, t + n + lag] - x[row, t] * x[row, t + lag]
                out[row, gap + j, j] = total
