"""Model files, as LIBSVM's and LIBLINEAR's own programs write them."""

import gzip
import json
import pickle
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file
from sklearn.svm import SVC, SVR

import svmforms as sf
from svmforms.cli import main
from svmforms.data.model_files import read_model

RANDOM = np.random.default_rng(0)
X, NEW = np.maximum(RANDOM.normal(size=(2, 90, 4)), -0.5) + 0.5
X[80:] = X[:10]  # repeated features, whose targets differ
TARGETS = X[:, 0] + X[:, 1] ** 2 / 3 + RANDOM.normal(size=90) / 2
THREE = np.array([7, -2, 3])[np.digitize(TARGETS, np.quantile(TARGETS, [0.3, 0.65]))]
TWO = np.where(THREE == 3, 1, -1)

# The points 1 and 3 on a line, whose widest margin has w = 1 and b = −2. With an intercept of 0, the least of
# ½w² + (1 + w)² + (1 − 3w)² is at w = 4/21.
LINE = [[1.0], [3.0]], [-1, 1]
KERNEL = "svm_type c_svc\nkernel_type linear\nnr_class 2\ntotal_sv 2\nrho 2\nlabel 1 -1\nnr_sv 1 1\n"
KERNEL += "SV\n0.5 1:3 \n-0.5 1:1 \n"
LINEAR = f"solver_type L2R_L2LOSS_SVC\nnr_class 2\nlabel 1 -1\nnr_feature 1\nbias -1\nw\n{4 / 21} \n"


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command):
    if not shutil.which(command.split()[0]):
        pytest.skip(f"{command.split()[0]} is not installed")
    subprocess.run(command.split(), check=True, capture_output=True)


def trained(command, y, name="model", samples=X):
    dump_svmlight_file(samples, y, "train", zero_based=False)
    run(f"{command} train {name}")
    return name


FITS = [
    ("svm-train -c 2", TWO, {}, "Penalised(C=2.0)"),
    ("svm-train -t 0 -c 0.5 -w7 4 -b 1", THREE, {}, "Penalised(C=2.0)"),
    ("svm-train -t 1 -d 2 -r 1 -g 0.3 -w3 3", THREE, {"C": 1, "class_weight": {3: 3}}, "Penalised(C=1)"),
    ("svm-train -s 1 -n 0.75", THREE, {}, "Nu(nu=0.75)"),
    ("svm-train -s 2 -n 0.25", TWO, {}, "OneClass(nu=0.25)"),
    ("svm-train -s 3 -p 0.25 -c 2", TARGETS, {"epsilon": 0.25}, "EpsilonSVR(C=2.0, epsilon=0.25)"),
    ("svm-train -s 4 -n 0.5", TARGETS, {"nu": 0.5}, "NuSVR(C=1.0, nu=0.5)"),
    ("liblinear-train -s 1 -w7 2", THREE, {"class_weight": {7: 2}}, "SquaredHinge(C=1.0, intercept=False)"),
    ("liblinear-train -s 2 -B 2 -c 4", TWO, {"C": 4}, "SquaredHinge(C=4, intercept=False)"),
    ("liblinear-train -s 3 -B 1 -c 0.25", TWO, {"C": 0.25}, "Penalised(C=0.25, intercept=False)"),
    ("liblinear-train -s 4 -B 1", THREE, {}, "CrammerSinger(C=1.0, rivals=2)"),
    ("liblinear-train -s 5", TWO, {}, "L1SquaredHinge(C=1.0)"),
    ("liblinear-train -s 11 -B 1", TARGETS, {}, "SquaredTube(C=1.0, epsilon=0.1, intercept=False)"),
    ("liblinear-train -s 12 -p 0.5", TARGETS, {"epsilon": 0.5}, "SquaredTube(C=1.0, epsilon=0.5, intercept=False)"),
    ("liblinear-train -s 13 -c 0.125", TARGETS, {"C": 0.125}, "EpsilonSVR(C=0.125, epsilon=0.1, intercept=False)"),
]


@pytest.mark.parametrize(("command", "y", "settings", "formulation"), FITS, ids=[fit[0] for fit in FITS])
def test_each_kind_of_model_agrees_with_its_own_program(command, y, settings, formulation):
    tight = sf.audit(trained(f"{command} -e 1e-8", y, "tight"), X[::-1], y[::-1], **settings)
    assert tight
    assert set(tight.table.formulation) == {formulation}
    loose = sf.audit(trained(f"{command} -e 0.5", y, "loose"), X, y, fit_tol=0.5, **settings)
    assert loose.gap > 1e-4
    dump_svmlight_file(NEW, y, "new", zero_based=False)
    for name in ("tight", "loose"):
        run(f"{command.split()[0].replace('train', 'predict')} new {name} {name}.out")
    changes = np.abs(np.loadtxt("tight.out") - np.loadtxt("loose.out"))
    if y is TARGETS:
        assert loose.differences(NEW).largest == pytest.approx(changes.max(), abs=1e-4)
    else:
        assert loose.differences(NEW).rows.tolist() == np.flatnonzero(changes).tolist()
    with pytest.raises(sf.InputError, match="not the data and settings"):
        sf.audit("tight", NEW, y, fit_tol=1e-8, **settings)


@pytest.mark.parametrize("epsilon", [0, 0.1, 0.25])
def test_the_tube_is_read_off_its_edge(epsilon):
    result = sf.audit(trained(f"svm-train -s 3 -p {epsilon}", TARGETS), X, TARGETS)
    assert f"epsilon, which is taken to be {epsilon}," in repr(result)
    assert result.gap < 1e-3


def test_more_rows_or_other_settings_are_refused():
    model = trained("svm-train -c 2", TWO[:60], samples=X[:60])
    for rows, settings, cause in [
        (90, {}, "breaks its KKT"),
        (40, {}, "not among the rows"),
        (60, {"C": 1}, "need C of at least 2"),
        (60, {"C": 8}, "breaks its KKT"),
        (60, {"nu": 0.5}, "does not apply"),
        (60, {"class_weight": {5: 2}}, "class_weight has '5'"),
    ]:
        with pytest.raises(sf.InputError, match=cause):
            sf.audit(model, X[:rows], TWO[:rows], **settings)


def test_the_command_reports_and_sets_its_status(capsys):
    trained("svm-train -e 0.5", THREE)
    assert main(["audit", "model", "train", "--test", "train", "--json", "--csv", "rows.csv"]) == 1
    printed = json.loads(capsys.readouterr().out)
    result = sf.audit("model", X, THREE)
    assert printed["gap"] == pytest.approx(result.gap)
    assert printed["differences"]["test"]["rows"] == result.differences().rows.tolist()
    assert pd.read_csv("rows.csv").worst_row.tolist() == result.table.worst_row.tolist()
    assert main(["audit", "model", "train", "--tol", "0.9", "--gap-only"]) == 0
    assert "predictions differ" not in capsys.readouterr().out
    assert main(["audit", "train", "model"]) == 2
    assert "starts with svm_type" in capsys.readouterr().err


@pytest.mark.parametrize("program", ["svm-train", "liblinear-train"])
def test_a_test_file_may_have_more_features(program, capsys):
    trained(f"{program} -e 1e-8", TWO)
    dump_svmlight_file(np.column_stack([NEW, NEW]), TWO, "new", zero_based=False)
    assert main(["audit", "model", "train", "--test", "new"]) == 0
    assert "On the test rows, 0 of 90" in capsys.readouterr().out


def test_a_model_with_no_support_vectors_is_optimal_in_a_wide_tube():
    assert sf.audit(trained("svm-train -s 3 -p 50", TARGETS), X, TARGETS, epsilon=50)
    assert sf.audit(SVR(epsilon=50).fit(X, TARGETS), X, TARGETS)


def test_a_precomputed_kernel_goes_by_serial_numbers():
    dump_svmlight_file(np.column_stack([np.arange(1, 91), X @ X.T + 1]), THREE, "train", zero_based=True)
    run("svm-train -t 4 -e 1e-8 train model")
    assert main(["audit", "model", "train", "--tol", "1e-5"]) == 0


def test_a_pickle_is_loaded_only_on_request(capsys):
    frame = pd.DataFrame(X, columns=list("abcd"))
    Path("model").write_bytes(pickle.dumps(SVC(tol=1e-8).fit(frame, THREE)))
    frame[list("dcba")].assign(label=THREE).to_csv("train.csv", index=False)
    assert main(["audit", "model", "train.csv"]) == 2
    assert "--unpickle" in capsys.readouterr().err
    assert main(["audit", "model", "train.csv", "--unpickle"]) == 0


@pytest.mark.parametrize(("text", "objective"), [(KERNEL, 0.5), (LINEAR, 34 / 21)], ids=["LIBSVM", "LIBLINEAR"])
def test_a_known_optimum_as_editors_save_it(text, objective):
    Path("windows").write_bytes(text.replace("\n", "\r\n\r\n").replace(" ", "\t").encode("utf-8-sig"))
    Path("model.gz").write_bytes(gzip.compress(text.encode()))
    for name in ("windows", "model.gz"):
        result = sf.audit(name, *LINE)
        assert result
        assert result.table.primal[0] == pytest.approx(objective)


def test_a_linear_one_class_model_has_its_own_scale():
    Path("model").write_text("solver_type ONECLASS_SVM\nnr_class 2\nnr_feature 1\nbias -1\nrho 5\nw\n2 \n")
    result = sf.audit("model", [[1.0], [2.0], [3.0], [4.0]], nu=0.375, trust_data=True)  # whose optimum has ρ = 4
    assert result.table.primal[0] == pytest.approx(8 / 9 - 10 / 3 + (2 + 2 / 3) / 1.5)
    assert result.table.dual[0] == pytest.approx(-8 / 9)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        (KERNEL.partition("SV")[0], "cut short"),
        (KERNEL.replace("-0.5 1:1 \n", ""), "calls for 2 lines"),
        (KERNEL.replace("rho 2", "rho -nan"), "rho should hold finite numbers"),
        (KERNEL.replace("rho 2", "rho 2\nrho 3"), "twice"),
        (KERNEL.replace("linear", "rbf"), "no line for gamma"),
        (KERNEL.replace("nr_sv 1 1", "nr_sv 1 2"), "adds up to 3"),
        (KERNEL.replace("nr_class 2", "nr_class 1e9"), "label has 2 values"),
        (KERNEL.replace("1:3", "1:3,5"), "line 9"),
        (KERNEL.replace("-0.5", "-0,5"), "line 10"),
        (LINEAR.replace("L2LOSS_SVC", "LR"), "logistic regression"),
        (LINEAR.replace("bias -1", "bias 1"), "calls for 2 lines"),
        (LINEAR.replace(" \n", " 1\n"), "line 7 has 2 coefficients"),
    ],
)
def test_a_damaged_file_gets_its_cause(text, cause):
    Path("model").write_text(text)
    with pytest.raises(sf.InputError, match=cause):
        read_model("model")
