"""Free text: accuracy on the three text tables, and speed from a file to a card.

python -m benchmarks.text accuracy [LEARNER ...]
python -m benchmarks.text speed [ROWS]

Each speed is of a new process on one thread, imports and reading included, beside scikit-learn's
TF-IDF with logistic regression. The messages are generated, and all differ.
"""

import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import Race

PROGRAMS = {
    "card": """
import clearwood as cw
X = cw.read_table(path)
cw.ScorecardClassifier().fit(X, X.pop("class"))
""",
    "card, cw.fit": """
import clearwood as cw
cw.fit(path, "class", learner="scorecard")
""",
    "tf-idf": """
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
X = pd.read_csv(path)
LogisticRegression(max_iter=1000).fit(TfidfVectorizer().fit_transform(X["message"]), X["class"])
""",
}
# A child's own ru_maxrss starts from its parent's.
PEAK = "print(next(x.split()[1] for x in open('/proc/self/status') if x.startswith('VmHWM')))"


def messages(rows, seed=0):
    """Words by Zipf's law from 50,000, of which 300 favour a class; and some phone numbers."""
    rng = np.random.default_rng(seed)
    letters = np.array(list("etaoinshrdlucmfwypvbgk"))
    words = np.array(["".join(rng.choice(letters, rng.integers(2, 9))) for _ in range(50_000)])
    usual = 1 / (np.arange(len(words)) + 3)
    other = usual.copy()
    other[rng.choice(np.arange(20, 2000), 300, replace=False)] *= np.exp(rng.normal(0.5, 1.8, 300))
    is_spam, lengths = rng.random(rows) < 0.15, rng.integers(4, 28, rows)
    drawn = [rng.choice(len(words), lengths.sum(), p=p / p.sum()) for p in (other, usual)]
    tokens = words.astype(object)[np.where(is_spam.repeat(lengths), *drawn)]
    calls = rng.random(rows) < np.where(is_spam, 0.3, 0.02)
    endings = [f" {rng.integers(10**10)}" if call else rng.choice(list(".!?")) for call in calls]
    parts = zip(np.split(tokens, lengths.cumsum()[:-1]), endings, strict=True)
    texts = [" ".join(part).capitalize() + ending for part, ending in parts]
    return pd.DataFrame({"message": texts, "class": np.where(is_spam, "spam", "ham")})


def cost(program, path):
    """CPU seconds and peak megabytes."""
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    code = f"path = {str(path)!r}\n{program}\nimport time\nprint(time.process_time())\n{PEAK}"
    command = [sys.executable, "-W", "ignore", "-c", code]
    seconds, peak = subprocess.check_output(command, env=os.environ | threads, text=True).split()
    return float(seconds), float(peak) / 1024


def costs(rows, names):
    """By number of rows and program, for so many rows and for a tenth of them."""
    table, results = messages(rows), {}
    with tempfile.TemporaryDirectory() as folder:
        for size in rows // 10, rows:
            table[:size].to_csv(path := Path(folder, f"{size}.csv"), index=False)
            if not results:
                cost(PROGRAMS["card"], path)  # compile the kernels
            results |= {(size, name): cost(PROGRAMS[name], path) for name in names}
    return results


def headlines(rows=200_000):
    seconds = {key: each[0] for key, each in costs(rows, ["card", "tf-idf"]).items()}
    ours, work = seconds[rows, "card"], f"A file of {rows:,} messages to a card"
    yield Race(work, ours, "TF-IDF", seconds[rows, "tf-idf"])
    yield Race(
        f"{work}, beside 12 times a tenth", ours, "the limit", 12 * seconds[rows // 10, "card"]
    )


def speed(rows=200_000):
    results = costs(rows, PROGRAMS)
    frame = pd.DataFrame(results, index=["seconds", "megabytes"]).T
    ratios = frame / frame.xs("tf-idf", level=1).reindex(frame.index, level=0)
    print(pd.concat([frame, ratios.add_suffix(" / tf-idf's")], axis=1).round(2).to_string())
    growth = results[rows, "card"][0] / results[rows // 10, "card"][0]
    print(f"Ten times the rows take {growth:.1f} times as long.")


def accuracy(learners):
    from benchmarks import risk
    from benchmarks.tables import DATA

    risk.LEARNERS.setdefault("bayes", ("clearwood", "NaiveBayesClassifier", {}))
    warnings.simplefilter("ignore")
    usual = ["scorecard-20", "scorecard", "additive", "bayes", "compact", "auto"]
    risk.show(risk.run(learners or usual, None, "text"))
    peers = pd.read_csv(DATA / "text" / "peers.csv")
    print(peers.groupby("peer", sort=False)["accuracy"].mean().round(4).to_string())


if __name__ == "__main__":
    if sys.argv[1:2] == ["speed"]:
        speed(*map(int, sys.argv[2:]))
    else:
        accuracy(sys.argv[2:])
