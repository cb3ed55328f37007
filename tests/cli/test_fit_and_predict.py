import contextlib
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import dump_svmlight_file, load_wine

import svmforms as sf
from svmforms.cli import main

X, y = load_wine(return_X_y=True, as_frame=True)
NAMES = np.array(["=Barolo", "Grignolino", "Barbera"])[y]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X.assign(label=NAMES).to_csv("wine.csv", index=False)

    def command(line, status=0):
        assert main(line.split()) == status
        out, err = capsys.readouterr()
        return pd.read_csv(io.StringIO(out)) if out.startswith("row,") else out, err

    return command


def test_a_table_keeps_its_scaling_and_is_matched_by_name(run):
    out, _ = run("fit wine.csv -o m.svm --kernel rbf -C 2 --standardise --probability --balanced --multiclass ovr")
    assert "3 problems proved optimal" in out
    X.iloc[::9, ::-1].to_csv("new.csv", index=False)
    table, err = run("predict m.svm new.csv")
    settings = {"standardise": True, "probability": True, "class_weight": "balanced"}
    model = sf.SVMClassifier(sf.Penalised(2), sf.RBF(), "ovr", **settings).fit(X, NAMES)
    assert_allclose(table[[f"probability {c}" for c in model.classes_]], model.predict_proba(X[::9]), atol=1e-9)
    assert table.prediction.tolist() == [name.replace("=", "'=") for name in NAMES[::9]]
    assert "Accuracy" not in err
    assert_array_equal(sf.load("m.svm").predict(X.iloc[:, ::-1]), model.predict(X))


def test_a_libsvm_file_and_an_output_file(run):
    dump_svmlight_file(X, y > 0, "wine.txt", zero_based=False)
    assert "Nu(nu=0.3)" in run("fit wine.txt -o m.svm --nu 0.3 --standardise")[0]
    out, err = run("predict m.svm wine.txt -o out.csv")
    table = pd.read_csv("out.csv")
    assert (out, list(table)) == ("", ["row", "label", "prediction", "score"])
    assert_array_equal(table.prediction, table.score > 0)
    assert f"Accuracy: {(table.prediction == (y > 0)).sum()} of 178" in err


@pytest.mark.parametrize("options", ["rbf --gamma 0.2", "rbf --gamma 0.2 --standardise", "linear", "poly --degree 2"])
def test_features_past_the_models_last_were_zero_in_training(run, options):
    rng = np.random.default_rng(0)
    train, new, labels = np.pad(rng.normal(size=(30, 3)), [(0, 0), (0, 2)]), rng.normal(size=(30, 5)), [1, 2, 3] * 10
    dump_svmlight_file(train, labels, "train.txt", zero_based=False)
    dump_svmlight_file(new, labels, "new.txt", zero_based=False)
    assert "3 features" in run(f"fit train.txt -o m.svm --kernel {options}")[1]
    padded = sf.SVMClassifier(**sf.load("m.svm").get_params(deep=False)).fit(train, labels)
    assert_allclose(run("predict m.svm new.txt")[0].filter(like="score"), padded.decision_function(new), atol=1e-6)
    out, _ = run(f"select train.txt --test new.txt -C 1 --json --kernel {options}" + " --gamma 1" * ("poly" in options))
    assert json.loads(out)["held_out"]["accuracy"] == pytest.approx(padded.score(new, labels))


def test_other_kernels_refuse_features_past_the_last(run):
    sf.save(sf.SVMClassifier(kernel=sf.Linear().normalised()).fit([[1, 0], [0, 1]], [1, 2]), "m.svm")
    Path("new.txt").write_text("1 1:1 3:5\n")
    assert "3 features and the model 2" in run("predict m.svm new.txt", 2)[1]


@pytest.mark.parametrize(
    "line",
    [
        "fit --classes Barbera Grignolino wine.csv -o two.svm",
        "fit --classes Barbera,Grignolino wine.csv -o two.svm",
        "compare --standardise --classes Barbera Grignolino --solvers smo wine.csv",
        "select --classes Barbera Grignolino --standardise --kernel linear -C 1 2 wine.csv",
        "predict --classes Barbera Grignolino m.svm wine.csv",
        "predict m.svm --classes Barbera Grignolino wine.csv",
    ],
)
def test_a_list_does_not_swallow_the_file(run, line):
    run("fit wine.csv -o m.svm --standardise")
    assert "Read wine.csv: 119 rows" in run(line)[1]


def test_a_mistyped_file_after_a_list_is_not_replaced_by_wine(run):
    assert "no file that exists" in run("compare --classes -1,1 wnie.csv", 2)[1]


def test_the_published_tumour_files_as_they_are(run, data_folder):
    golub, khan = data_folder / "golub", data_folder / "khan"
    options = f"--label-file {golub}/actual.csv --drop-missing"
    assert "38 rows, 7,129 features" in run(f"fit {golub}/data_set_ALL_AML_train.csv --transpose {options} -o m.svm")[1]
    assert "33 of 34" in run(f"predict m.svm {golub}/data_set_ALL_AML_independent.csv {options}")[1]
    files = f"{khan}/Khan_xtrain.csv --label-file {khan}/Khan_ytrain.csv --test {khan}/Khan_xtest.csv"
    out, _ = run(f"select {files} --test-label-file {khan}/Khan_ytest.csv --kernel linear -C 10")
    assert "held-out accuracy 0.9000" in out


def test_sequences(run):
    Path("dna.fa").write_text(">a label=1\nAAAC\n>b label=1\nAACA\n>c label=x\nGGTG\n>d label=x\nTGGG\n")
    assert "--kernel spectrum" in run("fit dna.fa -o m.svm", 2)[1]
    run("fit dna.fa -o m.svm --kernel spectrum --k 2")
    Path("new.fa").write_text(">e label=1\ncaaa\n>f label=1\nggg\n>g label=7\nggg\n")
    table, err = run("predict m.svm new.fa")
    assert (table.id.tolist(), table.prediction.tolist()) == (["e", "f", "g"], ["1", "x", "x"])
    assert "Accuracy: 1 of 3 (33.333%); the model has no class '7'" in err


@pytest.mark.parametrize("samples", [X, X.to_numpy()])
def test_a_model_that_was_fitted_in_python(run, samples):
    sf.save(model := sf.SVMClassifier().fit(samples, NAMES), "m.svm")
    table, err = run("predict m.svm wine.csv --label label")
    assert_allclose(table.filter(like="score"), model.decision_function(samples))
    assert f"Accuracy: {(model.predict(samples) == NAMES).sum()} of 178" in err


@pytest.mark.parametrize("case", [str.lower, str.upper, str.title])
def test_sequences_have_the_same_case_in_python_and_at_the_command_line(run, case):
    sequences = [case(sequence) for sequence in ("aaac", "aaca", "ggtg", "tggg")]
    labels = ["a", "a", "g", "g"]
    Path("dna.fa").write_text("".join(map(">s label={}\n{}\n".format, labels, sequences)))
    sf.save(model := sf.SVMClassifier(kernel=sf.Spectrum(2)).fit(sequences, labels), "python.svm")
    run("fit dna.fa -o command.svm --kernel spectrum --k 2" + " --no-merge-case" * (case is str.title))
    for name in ("python.svm", "command.svm"):
        assert_allclose(run(f"predict {name} dna.fa")[0].score, model.decision_function(sequences))
        assert_allclose(sf.load(name).decision_function(sequences), model.decision_function(sequences))


def test_sequences_for_a_model_without_support_vectors(run):
    Path("new.fa").write_text(">e\ncaaa\n>f\nggg\n")
    model = sf.SVMClassifier(kernel=sf.Nystroem(sf.Spectrum(2), 2)).fit(["aaac", "ggtg"], ["a", "g"])
    sf.save(model, "m.svm")
    assert run("predict m.svm new.fa")[0].prediction.tolist() == ["a", "g"]


def test_a_precomputed_kernel_in_libsvms_layout(run):
    points = np.array([[1.0, 2], [2, 3], [-1, -1], [-2, 0]])
    K = points @ points.T
    labels = [1, 1, 2, 2]
    dump_svmlight_file(np.c_[[1, 2, 3, 4], K][::-1], labels[::-1], "k.txt", zero_based=True)
    run("fit k.txt --kernel precomputed -o command.svm")
    sf.save(model := sf.SVMClassifier(kernel=sf.Precomputed()).fit(K, labels), "python.svm")
    for name in ("python.svm", "command.svm"):
        assert_allclose(run(f"predict {name} k.txt")[0].score, model.decision_function(K)[::-1], atol=1e-6)


def test_accuracy_follows_the_label_rules_of_fit(run):
    Path("a.csv").write_text("x,label\n0.5,low\n1.5,low\n7.5,high\n9.5,high\n")
    Path("b.csv").write_text("x,label\n1.0,low.\n8.0,high.\n")
    run("fit a.csv -o m.svm")
    assert "--merge-case" in run("predict m.svm b.csv", 2)[1]
    assert "Accuracy: 2 of 2" in run("predict m.svm b.csv --merge-case")[1]


def test_measurements_are_not_taken_for_classes(run):
    assert "look continuous" in run("fit wine.csv --label alcohol --ignore label -o m.svm", 2)[1]


@pytest.mark.parametrize("words", [["formulations"], ["fit", "--help"]])
def test_output_that_is_redirected_on_windows(monkeypatch, words):
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), encoding="cp1252"))
    with contextlib.suppress(SystemExit):  # which is how --help ends
        main(words)
    stream.flush()
    assert "ν" in stream.buffer.getvalue().decode()


def test_a_python_model_on_libsvm_and_fasta_files(run):
    dump_svmlight_file(X, y, "wine.txt", zero_based=False)
    sf.save(model := sf.SVMClassifier().fit(X.to_numpy(), y), "m.svm")
    assert_array_equal(run("predict m.svm wine.txt")[0].prediction, model.predict(X))
    Path("new.fa").write_text(">e\nCAAA\n>f\nGGG\n")
    sf.save(sf.SVMClassifier(kernel=sf.Spectrum(2)).fit(["AAAC", "GGTG"], ["a", "g"]), "m.svm")
    assert run("predict m.svm new.fa")[0].prediction.tolist() == ["a", "g"]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("fit wine.csv -o wine.csv", 2, "would replace the input"),
        ("fit wine.csv -o m.svm --label-file m.svm", 2, "would replace the input"),
        ("fit wine.csv -o .", 2, "is a folder"),
        ("fit wine.csv -o none/m.svm", 2, "does not exist"),
        ("fit wine.csv -o m.svm --formulation hard-margin -C 1", 2, "--C does not apply"),
        ("fit wine.csv -o m.svm --kernel rbf --tol 1e-30", 1, "short of tol"),
        ("predict wine.csv wine.csv -o m.svm", 2, "is not a model file"),
        ("predict none.svm wine.csv", 2, "cannot read none.svm"),
        ("predict m.svm wine.csv -o m.svm", 2, "would replace the input"),
        ("predict m.svm wine.csv --ignore hue", 2, "lacks: 'hue'"),
    ],
)
def test_a_failure_is_one_line_and_changes_no_file(run, line, status, message):
    run("fit wine.csv -o m.svm --standardise")
    before = {file: file.read_bytes() for file in Path().iterdir()}
    assert message in run(line, status)[1].splitlines()[-1]
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


def test_predicting_imports_no_library_that_only_fitting_needs(run):
    run("fit wine.csv -o classes.svm --kernel rbf --standardise --probability")
    run("fit wine.csv -o targets.svm --label alcohol --epsilon 0.1 --standardise")
    code = """
import sys
from svmforms.cli import main

assert main(["predict", "classes.svm", "wine.csv"]) == main(["predict", "targets.svm", "wine.csv"]) == 0
sys.exit(" ".join({"cvxpy", "matplotlib", "pandas", "scipy.optimize", "sklearn"} & set(sys.modules)) or 0)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz"])
def test_an_output_is_packed_as_its_name_says(run, suffix):
    run("fit wine.csv -o wine.svm --standardise")
    plain, _ = run("predict wine.svm wine.csv")
    run(f"predict wine.svm wine.csv -o out.csv{suffix}")
    pd.testing.assert_frame_equal(pd.read_csv(f"out.csv{suffix}"), plain)
