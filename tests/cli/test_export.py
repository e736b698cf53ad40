import io

import duckdb
import onnxruntime
import pandas as pd
import pytest

from clearwood import export, load


@pytest.fixture(scope="module")
def saved(cli, examples, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "penguins.model"
    options = "--target", "species", "--learner", "cart", "--cost", "Gentoo=4"
    cli("fit", examples / "penguins.csv", *options, "-o", path)
    return path


def test_the_query_scores_a_file_as_predict_does(cli, examples, saved):
    data = examples / "penguins.csv"
    sql = cli("export", saved, "--to", "sql", "--table", "birds", "--keep", "island, year").stdout
    with duckdb.connect() as connection:
        connection.read_csv(str(data), na_values="NA").create("birds")
        scored = connection.sql(sql).df()
    assert list(scored.columns[:3]) == ["island", "year", "prediction"]
    predicted = pd.read_csv(io.StringIO(cli("predict", saved, data).stdout))
    pd.testing.assert_frame_equal(scored, predicted[scored.columns], check_dtype=False)


@pytest.mark.parametrize("to", ["sql", "python", "dot"])
def test_a_file_and_a_pipe_get_the_same_text(cli, saved, tmp_path, to):
    cli("export", saved, "--to", to, "-o", tmp_path / "out")
    piped = cli("export", saved, "--to", to).stdout
    assert (tmp_path / "out").read_text("utf-8") == piped == export(load(saved), to)


def test_onnx_is_written_as_bytes(cli, saved, tmp_path):
    cli("export", saved, "--to", "onnx", "-o", tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    assert tuple(given.name for given in session.get_inputs()) == load(saved).schema.names


def test_a_refusal_loses_nothing(cli, saved, tmp_path):
    (output := tmp_path / "old.sql").write_text("old")
    result = cli("export", saved, "--to", "sql", "--dialect", "sqlight", "-o", output, exits=2)
    assert "Did you mean 'sqlite'?" in result.stderr
    assert output.read_text() == "old"
    assert "named twice" in cli("export", saved, "--to", "sql", "-o", saved, exits=2).stderr
