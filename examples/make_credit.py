"""Write the tutorial's two files, given the path of credit-g.arff."""

import sys

import numpy as np
import pandas as pd

import clearwood as cw

table, rng = cw.read_table(sys.argv[1]), np.random.default_rng(0)
outcomes = table.pop("class")
table = table.convert_dtypes().mask(rng.random(table.shape) < 0.05)
table.insert(0, "id", [f"A{row:04}" for row in range(len(table))])
days = pd.to_timedelta(rng.integers(0, 730, len(table)), unit="D")
table["applied"] = pd.Timestamp("2023-01-01") + days
table.assign(**{"class": outcomes})[20:].to_csv("credit.csv", index=False)

applicants = table[:20].astype({"purpose": object}).iloc[:, ::-1]
applicants.loc[0, "purpose"] = "holiday"
applicants.to_csv("applicants.csv", index=False)
