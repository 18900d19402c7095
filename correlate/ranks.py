"""Linear and rank correlation."""

from silcorr.correlate.cells import Floats
from silcorr.correlate.records import finite


def correlations(left: Floats, right: Floats) -> tuple[float | None, float | None, float | None]:
    """Pearson's r, Spearman's rho and Kendall's tau-b. They are undefined where a side is constant."""
    if len(left) < 2 or left.min() == left.max() or right.min() == right.max():
        return None, None, None
    from scipy import stats

    return (
        finite(stats.pearsonr(left, right).statistic),
        finite(stats.spearmanr(left, right).statistic),
        finite(stats.kendalltau(left, right, method="asymptotic" if len(left) > 2 else "auto").statistic),
    )
