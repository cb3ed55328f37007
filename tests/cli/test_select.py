import json

import numpy as np
import pandas as pd
import pytest

import svmforms as sf
from svmforms.cli import main

rng = np.random.default_rng(0)
y = np.array(["no", "yes"])[np.arange(40) % 2]
X = (rng.normal(size=(40, 2)) + (y == "yes")[:, None]).round(3)


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(label=y)
    frame[:30].to_csv("train.csv", index=False)
    frame[30:][["b", "label", "a"]].to_csv("test.csv", index=False)


def selected(capsys, options, file="train.csv"):
    assert main(["select", file, *options.split(), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_it_is_the_python_call(capsys):
    printed = selected(capsys, "--C 0.1 10 --gamma 0.5 2 --standardise --folds 3 --test test.csv --nested --csv t.csv")
    formulations, kernels = [sf.Penalised(0.1), sf.Penalised(10)], [sf.RBF(0.5), sf.RBF(2)]
    result = sf.select(X[:30], y[:30], formulations, kernels, cv=3, standardise=True)
    assert [row["auroc"] for row in printed["rows"]] == result.table.auroc.tolist()
    assert pd.read_csv("t.csv").accuracy_2.tolist() == pytest.approx(result.table.accuracy_2.tolist())
    assert printed["winner"] == printed["rows"][result.best]
    assert printed["nested"]["accuracy"] == result.nested().accuracy
    assert printed["held_out"]["auroc"] == result.held_out(X[30:], y[30:]).auroc


def test_each_list_goes_to_the_classes_that_take_it(capsys):
    options = "--formulation hard-margin squared-hinge nu --C 1 2 --kernel linear poly --degree 2 --no-nested"
    printed = selected(capsys, options)
    rows = printed["rows"]
    assert [row["formulation"].split("(")[0] for row in rows] == ["HardMargin", *["SquaredHinge"] * 2, *["Nu"] * 5] * 2
    assert rows[-1]["kernel"].startswith("Polynomial(degree=2")
    assert (rows[0]["status"], rows[0]["rank"], rows[0]["accuracy"]) == ("infeasible", None, None)
    assert "nested" not in printed


def test_the_saved_winner_predicts(capsys):
    printed = selected(capsys, "--C 0.1 10 --standardise --folds 3 --test test.csv --save model")
    assert repr(sf.load("model").formulation) == printed["winner"]["formulation"]
    assert main(["predict", "model", "test.csv", "-o", "out.csv"]) == 0
    assert np.mean(pd.read_csv("out.csv").prediction == y[30:]) == printed["held_out"]["accuracy"]


PATIENTS = np.tile(np.arange(40), 5)
VISITS = pd.DataFrame(np.random.default_rng(1).normal(size=(40, 20))[PATIENTS].round(2)).add_prefix("g")
VISITS["label"] = np.array(["no", "yes"])[PATIENTS % 2]
NAMES = [f"P{patient}" for patient in PATIENTS]
SEARCH = "--kernel rbf --C 1 10 --gamma 0.05"


def nested_accuracy():
    samples = VISITS.drop(columns="label")
    result = sf.select(samples, VISITS.label, [sf.Penalised(1), sf.Penalised(10)], sf.RBF(0.05), groups=PATIENTS)
    assert result.nested().accuracy < 0.7  # the labels are random
    return result.nested().accuracy


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"patient_id": NAMES}, ""),
        ({"patient_id": PATIENTS}, ""),
        ({"patient_id": NAMES}, "--groups patient_id"),
        ({"sample_id": np.arange(200), "family": PATIENTS}, "--groups family"),
        ({"family": NAMES}, "--groups 22"),
    ],
)
def test_a_patients_rows_stay_in_one_fold(capsys, columns, options):
    VISITS.assign(**columns).to_csv("visits.csv", index=False)
    assert main(["select", "visits.csv", *f"{SEARCH} {options} --json --save model".split()]) == 0
    printed = capsys.readouterr()
    assert "Keeping together the rows of each of the 40" in printed.err
    assert json.loads(printed.out)["nested"]["accuracy"] == nested_accuracy()
    assert sf.load("model").n_features_in_ == 20


def test_groups_in_the_label_file(capsys):
    visits = VISITS.rename(index="S{}".format).rename_axis("id")
    visits.drop(columns="label").to_csv("visits.csv")
    visits[["label"]].assign(family=NAMES)[::-1].to_csv("labels.csv")
    printed = selected(capsys, f"{SEARCH} --label-file labels.csv --label label --groups family", "visits.csv")
    assert printed["nested"]["accuracy"] == nested_accuracy()


def test_shuffled_folds_keep_groups_whole(capsys):
    VISITS.assign(patient_id=NAMES).to_csv("visits.csv", index=False)
    assert selected(capsys, f"{SEARCH} --shuffle 0", "visits.csv")["nested"]["accuracy"] < 0.7


@pytest.mark.parametrize(("column", "options"), [("patient_id", ""), ("family", "--groups family")])
def test_a_test_file_may_not_share_a_group(capsys, column, options):
    visits = VISITS.assign(**{column: NAMES})
    visits[PATIENTS < 30].to_csv("visits.csv", index=False)
    visits[PATIENTS >= 30].to_csv("new.csv", index=False)
    visits[PATIENTS >= 29].to_csv("shared.csv", index=False)
    assert selected(capsys, f"{SEARCH} {options} --test new.csv", "visits.csv")["held_out"]["predictions"] == 50
    assert main(["select", "visits.csv", *f"{SEARCH} {options} --test shared.csv".split()]) == 2
    assert "'P29' has both training and held-out rows" in capsys.readouterr().err


def test_sequences(capsys):
    strings = ("".join(rng.choice(list("AC" if label == "no" else "ACGT"), 10)) for label in y)
    pd.DataFrame({"sequence": list(strings), "label": y}).to_csv("dna.csv", index=False)
    rows = selected(capsys, "--k 1 2 --C 1", "dna.csv")["rows"]
    assert [row["kernel"] for row in rows] == [repr(sf.Spectrum(1)), repr(sf.Spectrum(2))]


def test_the_text_gives_the_winner_and_a_nested_score(capsys):
    assert main(["select", "train.csv", "--folds", "3", "--shuffle", "1"]) == 0
    printed = capsys.readouterr().out
    assert "Best of 36" in printed
    assert "nested accuracy" in printed


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("--kernel linear --gamma 1", 2, "--gamma does not apply"),
        ("--formulation nu --C 1", 2, "--C does not apply"),
        ("--C -1", 2, "positive"),
        ("--groups nurse", 2, "no column 'nurse'"),
        ("--folds 1", 2, "2 or more"),
        ("--folds 50", 2, "cannot split"),
        ("--shuffle -1", 2, "Seed"),
        ("--save train.csv", 2, "would replace"),
        ("--save old.csv", 2, "same file"),
        ("--save missing/model", 2, "does not exist"),
        ("--formulation hard-margin --kernel linear", 1, "every candidate failed"),
    ],
)
def test_a_failure_is_one_line_and_damages_nothing(options, status, cause, capsys, tmp_path):
    (tmp_path / "old.csv").write_text("kept")
    assert main(["select", "train.csv", "--csv", "old.csv", *options.split()]) == status
    assert cause in capsys.readouterr().err.splitlines()[-1]
    assert (tmp_path / "old.csv").read_text() == "kept"
    assert len(list(tmp_path.iterdir())) == 3


def test_a_scheduler_does_the_work(capsys, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = "--C 0.1 10 --gamma 0.5 --folds 3"
    settings = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "local_directory": str(tmp_path)}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **settings) as cluster:
        remote = selected(capsys, f"{options} --scheduler {cluster.scheduler_address}")
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) >= 2
    local = selected(capsys, options)
    for printed in (remote, local):
        assert all(row.pop("seconds") > 0 for row in [*printed["rows"], printed["winner"]])
    assert remote == local
