"""The split, the scores, and the lock on the test set."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import clearwood as cw
from clearwood.metrics.significance import delong_test
from clearwood.session import rivals

split_rows = cw.Session.split_rows


def test_the_parts_share_out_each_class(loans):
    parts = split_rows(loans, target="status")
    assert [len(part) for part in parts] == [360, 120, 120]
    assert sorted(np.concatenate([part.index for part in parts])) == list(loans.index)
    events = (loans["status"] == "bad").sum()
    for part, share in zip(parts, (0.6, 0.2, 0.2), strict=True):
        assert abs((part["status"] == "bad").sum() - share * events) <= 1
    assert not split_rows(loans, target="status", seed=1)[2].index.equals(parts[2].index)


@pytest.mark.parametrize(
    "how", [{"groups": "client"}, {"time": "opened"}, {"groups": "client", "time": "opened"}]
)
def test_groups_stay_whole_and_time_runs_on(loans, how):
    learn, watch, test = split_rows(loans, target="status", **how)
    assert min(len(learn), len(watch), len(test)) > 60
    if "groups" in how:
        assert sum(part["client"].nunique() for part in (learn, watch, test)) == (
            pd.concat([learn, watch, test])["client"].nunique()
        )
    if "time" in how:
        assert learn["opened"].max() < watch["opened"].min()
        assert watch["opened"].max() < test["opened"].min()


def test_three_uneven_times_are_enough_and_two_are_not(loans):
    loans["year"] = [2021] * 20 + [2022] * 20 + [2023] * 560
    parts = split_rows(loans, target="status", time="year")
    assert [part["year"].unique().tolist() for part in parts] == [[2021], [2022], [2023]]
    with pytest.raises(cw.ClearwoodError, match="'year' has 2 times"):
        split_rows(loans[20:], target="status", time="year")


def test_a_table_of_counts_shares_out_its_cases(loans, opened, quick_rivals):
    counts = loans.groupby(["size", "region", "status"]).size().rename("n").reset_index()
    session = opened(counts)
    session.start("status", weight="n", empty=True)
    assert (session.split.learn, session.split.watch, session.split.test) == (360, 120, 120)
    assert session.tree().nodes[0].counts == pytest.approx(
        0.6 * loans["status"].value_counts().sort_index(), abs=1
    )


def shown(session):
    session.wait()
    views = [session.findings, session.scores(), session.decision(), session.inputs]
    views += [session.preview(), session.example(3), session.model.describe()]
    if session.kind == "tree":
        return [*views, session.node(0), session.node_rows(0, 0, 1000)]
    return [*views, session.card(), session.column("income"), session.column("home")]


@pytest.mark.slow
@pytest.mark.parametrize("learner", ["tree", "card"])
def test_nothing_shown_depends_on_the_test_rows(loans, opened, learner):
    changed, tested = loans.copy(), split_rows(loans, target="status")[2].index
    changed.loc[tested, "income"] = np.where(loans.loc[tested, "status"] == "bad", 1e7, 5.0)
    changed.loc[tested, "home"] = "boat"
    sessions = opened(loans), opened(changed)
    for session in sessions:
        session.start("status", learner=learner)
    assert shown(sessions[0]) == shown(sessions[1])
    assert sessions[0].final().value != sessions[1].final().value


@pytest.mark.slow
@pytest.mark.parametrize("learner", ["tree", "card", "additive", "auto"])
def test_nothing_learns_from_the_held_out_rows(loans, opened, learner, monkeypatch):
    """Their classes are turned round. A split by time does not depend on the classes."""
    rivals_fitted, fitted = [], rivals._fitted

    def noting(*given):
        rivals_fitted.extend(models := fitted(*given))
        return models

    def learned(frame):
        rivals_fitted.clear()
        session = opened(frame)
        session.start("status", learner=learner, event="bad", groups="client", time="opened")
        session.wait()
        if session.kind == "tree":
            session.grow(0)
        elif session.kind != "other":
            session.set_groups("size", "small | medium, large")
        session.set_tiers(3)
        views = session.node(0) if session.kind == "tree" else session.card()
        risks = [model.predict_proba(loans).tolist() for model in (session.model, *rivals_fitted)]
        return (views, session.model.describe(), risks), session.scores().value

    monkeypatch.setattr(rivals, "_fitted", noting)
    learn = split_rows(loans, target="status", groups="client", time="opened")[0]
    turned = loans["status"].map({"bad": "good", "good": "bad"})
    changed = loans.assign(status=loans["status"].where(loans.index.isin(learn.index), turned))
    (first, score), (second, turned_score) = learned(loans), learned(changed)
    assert first == second
    assert len(rivals_fitted) == 2
    assert turned_score == pytest.approx(1 - score)


def test_a_row_number_is_left_out_though_the_split_hides_it(loans, opened, quick_rivals):
    ordered = loans.sort_values("status").rename(columns={"row": "Obs"}).assign(Obs=range(600))
    session = opened(ordered)
    session.start("status", empty=True)
    assert "Obs" not in [each.name for each in session.inputs]


def test_scores_and_their_test_agree_with_others(loans, opened):
    session = opened(loans)
    session.start("status", learner="card", event="bad", weight=None)
    automatic = session.model
    session.drop("income")
    session.wait()
    _, watch, test = split_rows(loans, target="status")
    for scores, rows in (session.scores(), watch), (session.final(), test):
        own, other = (model.predict_proba(rows)[:, 0] for model in (session.model, automatic))
        is_event, rival = (rows["status"] == "bad").to_numpy(), scores.rivals[0]
        assert scores.value == pytest.approx(roc_auc_score(is_event, own))
        assert rival.value == pytest.approx(roc_auc_score(is_event, other))
        error = rival.difference / delong_test(is_event, own, other).statistic
        assert (rival.high - rival.low) / 2 == pytest.approx(1.98 * error, rel=0.03)
        assert rival.beyond_chance == (rival.high < 0)
        assert ("beyond chance" in rival.verdict) == rival.beyond_chance
        assert 0.6 < scores.rivals[1].value < 0.95


def test_weights_count_in_the_score(loans, opened, quick_rivals):
    session = opened(loans)
    session.start("status", learner="card", weight="weight")
    watch = split_rows(loans, target="status")[1]
    risks = session.model.predict_proba(watch)[:, 0]
    expected = roc_auc_score(watch["status"] == "bad", risks, sample_weight=watch["weight"])
    assert session.scores().value == pytest.approx(expected)


def test_openings_cannot_be_reset(loans, path, opened, quick_rivals, tmp_path):
    session = opened(path)
    session.start("status", empty=True)
    session.take(0, "income")
    assert session.last_final() is None
    final = session.final()
    assert session.last_final().value == final.value
    session.undo()
    assert (session.status().openings, session.last_final()) == (1, None)
    session.start("status", learner="card", empty=True, seed=1)
    assert "split in 2 ways" in " ".join(session.final().cautions)
    copy = tmp_path / "copy.csv"
    copy.write_bytes(path.read_bytes())
    assert opened(copy).status().openings == 2
    assert opened(path, missing="old").status().openings == 2
    assert b"The test set has been opened 2 times." in session.download("report").data


@pytest.mark.parametrize("learner", ["cart", "scorecard"])
def test_a_saved_model_gets_no_lead_on_rows_that_it_has_seen(loans, opened, quick_rivals, learner):
    def scores(rows):
        options = {"learner": learner, "ignore": ["row", "age"], "estimate": False}
        session.start(model=cw.fit(rows, "status", **options))
        session.wait()
        return session.scores()

    session = opened(loans)
    seen, perhaps = scores(loans), scores(loans[:300])
    assert "learned from this whole table" in seen.cautions[0]
    assert [(x.value > 0.5, x.difference, x.beyond_chance) for x in seen.rivals] == [
        (True, None, False)
    ] * 2
    assert "may have learned from these very rows" in perhaps.cautions[0]
    assert None not in [x.difference for x in perhaps.rivals]


def test_a_textbook_table_is_learned_whole(examples, opened):
    session = opened(examples / "buys_computer.csv")
    session.start("buys_computer", empty=True)
    assert (session.split.learn, session.scores().rivals) == (14, ())
    assert "flatters" in session.scores().cautions[0]
    with pytest.raises(cw.ClearwoodError, match="no test set"):
        session.final()
