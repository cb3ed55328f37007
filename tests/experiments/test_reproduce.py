import pandas as pd
import pytest
from numpy.testing import assert_allclose

from experiments import figures, reproduce


def test_the_quick_run(data_folder, tmp_path, monkeypatch):
    """One test, so that it runs once. tests/kernels checks each splice row that a quick run leaves out."""
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(figures, "IMAGES", tmp_path / "docs")
    tables = reproduce.main(["--quick"])
    assert not figures.IMAGES.exists()
    assert {path.name for path in tmp_path.glob("svmforms-*/*")} == {
        *(f"{name}.png" for name in ("splice-kernels", "noble", "bzdok", "neighbours", "budget", "race", "growth")),
        "gap-against-iterations.png",
        "smo.gif",
    }

    rows = pd.concat([tables["Splice sites by GC content"], tables["Splice sites by sequence"]]).set_index("Kernel")
    assert rows.Ours["Polynomial, run at 7"] < 90.4 - 1
    rows = rows.dropna()
    assert len(rows) == 7
    assert_allclose(rows.Ours, rows.Published, atol=0.3, rtol=0)

    assert tables["Leukaemia"].iloc[0, 1:3].tolist() == [38, 33]
    assert tables["Leukaemia"]["Support vectors"][1] == 3
    assert_allclose(tables["Leukaemia by two genes"], [[1.689, -1.310, 0.117]])
    assert tables["The LIBSVM guide"].Ours.tolist() == [66.925, 96.125, 96.875]
    assert not tables["Tumours"]["Errors, of 63"].any()
    assert tables["Tumours"]["Errors, of 20 unseen"].max() <= 2
    assert tables["Width against C"].Width.diff().min() > 0
    assert tables["Test error in percent as irrelevant features grow"].iloc[-1, 1:].idxmin() == "Linear SVM"
    assert tables["Bias and variance in percent"]["Support vectors"].is_monotonic_increasing
    assert tables["Digits"]["Test error (%)"].diff()[1] < 0  # deskewing helps


def test_an_unknown_name_is_refused(capsys):
    with pytest.raises(SystemExit):
        reproduce.main(["nobel"])
    assert "there is no result 'nobel'" in capsys.readouterr().err
