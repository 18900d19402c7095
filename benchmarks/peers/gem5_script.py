"""The script that `silcorr ingest` replaces: python gem5_script.py FOLDER OUTPUT.parquet"""

import re
import sys
from pathlib import Path

import pandas as pd

STATISTIC = re.compile(r"([A-Za-z]\S*)\s+(\S+)")

rows = []
for path in sorted(Path(sys.argv[1]).glob("*/stats.txt")):
    workload = path.parent.name
    with path.open() as file:
        for line in file:
            if match := STATISTIC.match(line):
                rows.append((workload, match[1], float(match[2])))
pd.DataFrame(rows, columns=["workload", "metric", "value"]).to_parquet(sys.argv[2])
