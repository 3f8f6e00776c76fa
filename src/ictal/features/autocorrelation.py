"""Features of the centred signal's products with its own past."""

import numpy as np

from ictal.features.batch import Array, Batch, Count, Dimension, Named, centred, entropy_bits, kernel, shared
from ictal.features.fourier import fast_length

# Up to here, trying one lag after another is quicker than an FFT.
_DIRECT_LAGS = 512


def decorr_time(batch: Batch) -> Array:
    """Seconds until the autocorrelation first reaches zero."""
    x, n = centred(batch), batch.n_times
    lags = np.zeros(batch.n_rows)
    _first_zero(x, min(n, _DIRECT_LAGS), lags)
    slow = np.flatnonzero((lags == 0) & (batch.variance > 0))
    if len(slow):
        lags[slow] = np.argmax(lagged_products(x[slow]) <= 0, axis=1)
    return batch.unless_flat(lags / batch.sfreq)


def ar_coefs(batch: Batch, *, order: Count = 12) -> Named:
    """The a[k] of x[t] = a[1] x[t-1] + ... + noise, from the Yule-Walker equations."""
    coefs = np.full((batch.n_rows, order), np.nan)
    if batch.n_times > order:
        _levinson(centred(batch), np.empty(order + 1), coefs)
    return {str(lag + 1): values for lag, values in enumerate(batch.unless_flat(coefs.T))}


def svd_entropy(batch: Batch, *, tau: Count = 2, emb: Dimension = 10) -> Array:
    """Shannon's entropy of the delay embedding's singular values (Roberts et al. 1999)."""
    return entropy_bits(_singular_shares(batch, tau, emb))


def svd_fisher_info(batch: Batch, *, tau: Count = 2, emb: Dimension = 10) -> Array:
    """The sum of (s[k+1] - s[k])² / s[k] over those values, in falling order."""
    shares = _singular_shares(batch, tau, emb)
    return (np.diff(shares) ** 2 / np.maximum(shares[:, :-1], 1e-300)).sum(axis=1)


def lagged_products(x: Array) -> Array:
    """The sum of x[t] x[t + lag] for every row and lag."""
    n = x.shape[1]
    spectra = np.fft.rfft(x, fast_length(2 * n - 1))
    return np.fft.irfft(spectra.real**2 + spectra.imag**2, fast_length(2 * n - 1))[:, :n]


@shared
def _singular_shares(batch: Batch, tau: int, emb: int) -> Array:
    """The singular values over their sum, from the eigenvalues of the small Gram matrix."""
    if batch.n_times - (emb - 1) * tau < emb:
        return np.full((batch.n_rows, emb), np.nan)
    gram = np.zeros((batch.n_rows, emb, emb))
    _embedding_gram(centred(batch), tau, gram)
    values = np.sqrt(np.maximum(np.linalg.eigvalsh(gram)[:, ::-1], 0))
    return values / values.sum(axis=1, keepdims=True)


@kernel
def _lagged_product(x: Array, lag: int, n: int) -> float:
    later, total = x[lag:], 0.0
    for t in range(n):
        total += x[t] * later[t]
    return total


@kernel
def _first_zero(x: Array, n_lags: int, out: Array) -> None:
    n = x.shape[1]
    for row in range(len(x)):
        # By Cauchy-Schwarz the product falls by no more than this per lag, so most lags can be skipped.
        energy = _lagged_product(x[row], 0, n)
        steepest = np.sqrt(2 * energy * (energy - _lagged_product(x[row], 1, n - 1)))
        lag = 1
        while lag < n_lags:
            product = _lagged_product(x[row], lag, n - lag)
            if product <= 0:
                out[row] = lag
                break
            lag += max(1, int(product / steepest))


@kernel
def _levinson(x: Array, products: Array, out: Array) -> None:
    for row in range(len(x)):
        for lag in range(len(products)):
            products[lag] = _lagged_product(x[row], lag, x.shape[1] - lag)
        a, error = out[row], products[0]
        for k in range(len(a) if error > 0 else 0):
            unexplained = products[k + 1]
            for j in range(k):
                unexplained -= a[j] * products[k - j]
            a[k] = reflection = unexplained / error
            for j in range((k + 1) // 2):
                a[j], a[k - 1 - j] = a[j] - reflection * a[k - 1 - j], a[k - 1 - j] - reflection * a[j]
            error *= 1 - reflection * reflection


@kernel
def _embedding_gram(x: Array, tau: int, out: Array) -> None:
    """The lower triangle. Along a diagonal, each entry is the last with ``tau`` terms exchanged."""
    emb = out.shape[1]
    n = x.shape[1] - (emb - 1) * tau
    for row in range(len(x)):
        for gap in range(emb):
            lag = gap * tau
            out[row, gap, 0] = total = _lagged_product(x[row], lag, n)
            for j in range(1, emb - gap):
                for t in range((j - 1) * tau, j * tau):
                    total += x[row, t + n] * x[row, t + n + lag] - x[row, t] * x[row, t + lag]
                out[row, gap + j, j] = total
