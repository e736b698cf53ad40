import numpy as np
import pandas as pd
import pytest

import clearwood as cw


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("CLEARWOOD_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def loans():
    rng, rows = np.random.default_rng(0), 600
    frame = pd.DataFrame(
        {
            "row": np.arange(1, rows + 1),
            "income": rng.lognormal(10, 0.5, rows).round(),
            "debt": np.where(rng.random(rows) < 0.15, np.nan, rng.normal(size=rows).round(2)),
            "home": rng.choice(["own", "rent", "with, family", "missing", None], rows),
            "size": rng.choice(["small", "medium", "large"], rows),
            "region": rng.integers(1, 5, rows),
            "age": np.where(rng.random(rows) < 0.2, "old", rng.integers(18, 70, rows).astype(str)),
            "opened": pd.Timestamp("2023-01-01")
            + pd.to_timedelta(rng.integers(700, size=rows), "D"),
            "client": rng.integers(450, size=rows),
            "weight": rng.uniform(0.5, 3, rows).round(2),
        }
    )
    odds = frame["debt"].fillna(1) - 2 * (np.log(frame["income"]) - 10) + (frame["home"] == "rent")
    odds += (frame["size"] == "large") + (frame["opened"] > "2024-03-01")
    return frame.assign(status=np.where(rng.logistic(size=rows) < odds - 2, "bad", "good"))


@pytest.fixture
def path(loans, tmp_path):
    loans.to_csv(tmp_path / "loans.csv", index=False)
    return tmp_path / "loans.csv"


@pytest.fixture
def opened():
    """Opens sessions, whose background work ends with the test."""
    sessions = []

    def open_session(*arguments, **options):
        sessions.append(cw.Session(*arguments, **options))
        return sessions[-1]

    yield open_session
    for session in sessions:
        session.close()


@pytest.fixture
def quick_rivals(monkeypatch):
    """For tests that never look at them: naive Bayes stands in for both."""
    from clearwood.session import rivals

    fitted = rivals._fitted
    monkeypatch.setattr(
        rivals, "_fitted", lambda study, *_: fitted(study, {"bayes": {}}, None, 999)
    )
