"""One gap's part of a fit, as the change to make in the model."""

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.accuracy import Interval, total_error
from silcorr.correlate.analysis.gaps.counters.candidates import CandidateEvents
from silcorr.correlate.analysis.gaps.counters.results import Alternative, Cost, Miscount
from silcorr.correlate.analysis.gaps.regression import Estimates, estimate
from silcorr.correlate.analysis.gaps.results import Fix, Sawtooth
from silcorr.correlate.analysis.gaps.rules import EVERYWHERE, MAX_LEVELS, Counted, Rule
from silcorr.correlate.analysis.gaps.study import Study
from silcorr.correlate.analysis.gaps.terms import ErrorTerm, FittedTerms, is_apart
from silcorr.correlate.data.arrays import Floats, Mask

_MAX_LABELS = 8


def fix_of(found: Study, rule: Rule, recoverable: float) -> Fix:
    """What mends one of the study's gaps."""
    sample, own = found.fitted, found.fit.within([rule]).coefficients
    plain = {term.kind: value for term, value in own.items()}
    return Fix(
        slope=np.exp(plain["slope"]) if "slope" in plain else None,
        powers={term.feature: value for term, value in own.items() if term.kind == "trend"},
        fixed_cost=plain.get("fixed"),
        per_item=plain.get("each"),
        sawteeth=[
            Sawtooth(
                feature=term.feature,
                period=term.period,
                form=term.form,
                coefficient=value,
                height=100 * np.expm1(abs(value) * np.ptp(sample.column(term)[sample.inside(rule)])),
            )
            for term, value in own.items()
            if term.kind == "sawtooth"
        ],
        costs=costs_of(found, rule, recoverable),
    )


def costs_of(found: Study, rule: Rule, recoverable: float) -> list[Cost]:
    """The counters of a gap, its own first."""
    if not (rule.event and found.estimates and found.counters.spending):
        return []
    costs, p_values = [], np.minimum(found.estimates.p_values() * len(found.counters.columns), 1)
    margins, events = _margins(found, found.estimates), found.counters.events
    for (term, value), margin, p_value in zip(found.fit.coefficients.items(), margins, p_values, strict=True):
        if term.rule == rule and (event := term.event):
            is_own, alike = event == rule.event, found.costs.alike.get(term, {})
            cost = Cost(
                metric=event.counter,
                fault=event.fault,
                per_event=value,
                interval=Interval(low=value - margin, high=value + margin),
                recoverable=recoverable * is_own,
                unit=found.counters.spending.unit,
                counts=events[event.counter].counts,
                confirmed_on=len(found.rows),
                p_value=p_value,
                is_wait=is_own and rule in found.costs.waits,
                charged_for=None if is_own else rule.event.counter,
                miscount=_miscount(found, event) if event.fault == "count" else None,
                alike=[
                    Alternative(metric=key.counter, fault=key.fault, per_event=v, counts=events[key.counter].counts)
                    for key, v in alike.items()
                ],
            )
            costs.append(cost)
    return sorted(costs, key=lambda cost: cost.charged_for is not None)


def _margins(found: Study, estimates: Estimates) -> Floats:
    """Half of each interval. It also holds the one that a common factor, too slight to be a gap, would give."""
    margins, common = estimates.margins(), ErrorTerm(EVERYWHERE)
    if common not in found.fit.terms and is_apart(found.fitted, common, found.fit.terms):
        wider = estimate(
            *FittedTerms(found.fit.coefficients | {common: 0}).linearised(found.fitted), found.families.ids
        )
        margins = np.maximum(margins, np.abs(wider.values[:-1] - estimates.values) + wider.margins()[:-1])
    return np.asarray(np.minimum(margins, np.finfo(float).max / 4))


def miscounted(counters: CandidateEvents, event: Counted) -> Mask:
    """The pairs whose count is off by at least a third as much as the worst are."""
    predicted, measured = counters.events[event.counter].values
    sizes = np.where(_occurs(counters, event), np.maximum(np.abs(predicted), np.abs(measured)), np.inf)
    errors = np.nan_to_num(np.abs(predicted - measured) / sizes)
    return np.asarray(errors > (np.quantile(errors[errors > 0], 0.95) / 3 if errors.any() else 0))


def _occurs(counters: CandidateEvents, event: Counted) -> Mask:
    return np.asarray(~counters.unknown[event] & (np.abs(counters.events[event.counter].values).max(axis=0) > 0))


def _miscount(found: Study, event: Counted) -> Miscount:
    """The pairs that are miscounted, and the names that mark them."""
    predicted, measured = found.counters.events[event.counter].values
    occurs, is_wrong = _occurs(found.counters, event), miscounted(found.counters, event)
    feature, values = None, []
    for name, column in sorted(_labels(found).items(), key=lambda label: label[1].nunique()):
        shares = pd.Series(is_wrong[occurs]).groupby(column.to_numpy()[occurs]).mean()
        inside = occurs & column.isin(wrong := shares.index[shares > 0.5]).to_numpy()
        if 0 < len(wrong) < min(len(shares), MAX_LEVELS) and (inside != is_wrong).sum() <= is_wrong.sum() / 10:
            feature, values, is_wrong = name, sorted(map(str, wrong)), inside
            break
    error = total_error(predicted[is_wrong], measured[is_wrong])
    return Miscount(pairs=is_wrong.sum(), error=error, feature=feature, values=values)


def _labels(found: Study) -> dict[str, pd.Series]:
    """The features that sort the pairs into classes, such as benchmarks: names, and parts of the key."""
    names = dict.fromkeys([*found.sample.features.select_dtypes(exclude=float), *found.pairs.model.run.info.key])
    stated = [name for name in names if name in found.pairs.feature_names()][:_MAX_LABELS]
    columns = {name: found.pairs.feature_text(name).take(found.rows) for name in stated}
    return {name: column for name, column in columns.items() if 1 < column.nunique() < len(column)}
