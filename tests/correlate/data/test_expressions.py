import pandas as pd
import pytest

from silcorr import SilcorrError
from silcorr.correlate.data.expressions import Expression

FRAME = pd.DataFrame({"prob.C": [2, 3], "Time (us)": [1.5, None], "name": ["a-1", "b-2"], "a-b": [7, 8]})


def evaluate(text):
    return Expression.parse(text, list(FRAME)).evaluate(FRAME)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a-b", [7, 8]),
        ("PROB.c * 2", [4, 6]),
        ('"prob.C" / 2', [1, 1.5]),
        ('coalesce("Time (us)", 0) + prob.C', [3.5, 3]),
        ("split_part(name, '-', 2)", ["1", "2"]),
        ("1.5", [1.5, 1.5]),
    ],
)
def test_values(text, expected):
    assert evaluate(text).tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nmae", "no column named 'nmae'. Choose from: name"),
        ("name=fp8", "no column named 'fp8'.* single quotes: 'fp8'"),
        ('name <> "fp8"', "single quotes: 'fp8'"),
        ("name in ('a', fp8)", "single quotes: 'fp8'"),
        ("name like fp8", "single quotes: 'fp8'"),
        ("name = 2d_conv", "single quotes"),
        ("nmae = 'a'", r"Choose from: [^']*$"),
        ("name +", "neither a column nor an SQL expression"),
        ("sum(prob.C)", "one plain value for each row"),
        ("[1, 2]", "one plain value for each row"),
        ("row_number() over ()", "a window function"),
        ("(select content from read_text('notes.txt'))", "a subquery"),
        ("1) from read_text('notes.txt') where (true", "neither a column nor"),
        ("1); select (2", "more than one expression"),
        ("len(range(1e10::BIGINT))", "range"),
        ("name * 2", "cannot be evaluated"),
        ("(" * 200 + "1" + ")" * 200, "100 brackets"),
        ("+".join("1" * 1500), "deep|depth"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(SilcorrError, match=message):
        evaluate(text)
