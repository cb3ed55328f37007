import pytest

from svmforms import InputError

TABLE = "gene,s1,s2,s3\nZYX,.1,.2,.3\nMYC,.4,.5,.6\n"


@pytest.fixture
def labelled(load, tmp_path):
    def labelled(content, labels, **options):
        (tmp_path / "labels.csv").write_text(labels)
        return load(content, label_file=tmp_path / "labels.csv", **options)

    return labelled


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        ("sample,tumour\nS3,b\ns9,c\ns1,a\ns2,a\n", {}),
        ("sample;tumour;age\ns3;b;5\ns1;a;6\ns2;a;7\n", {"label": "tumour"}),
        ('"","x"\n"1",a\n"2",a\n"3",b\n', {}),
        ("a\na\nb\n", {}),
        ("s3,b\ns2,a\ns1,a\n", {}),
    ],
)
def test_a_label_file_is_matched_by_name_or_else_in_order(labelled, load, labels, options):
    data = labelled(TABLE, labels, transpose=True, **options)
    assert (data.X.tolist(), data.y.tolist()) == ([[0.1, 0.4], [0.2, 0.5], [0.3, 0.6]], ["a", "a", "b"])
    assert data.ids == ["s1", "s2", "s3"]
    assert load(TABLE, schema=data.schema).X.tolist() == data.X.tolist()


def test_names_that_are_numbers_are_no_feature(labelled):
    data = labelled("animal,u\n12,.1\n7,.2\n", "animal,kind\n7,b\n12,a\n")
    assert (data.X.tolist(), data.y.tolist(), data.ids) == ([[0.1], [0.2]], ["a", "b"], ["12", "7"])


def test_labels_in_the_table_too_are_no_feature(labelled):
    files = "id,u,tumour\np,.1,a\nq,.2,b\n", "id,tumour\np,a\nq,b\n"
    with pytest.raises(InputError, match="'tumour' may hold the labels too"):
        labelled(*files)
    assert labelled(*files, ignore="last").feature_names == ["u"]


def test_a_label_file_for_fasta(labelled):
    assert labelled(">p x\nAC\n>q y\nGT\n", "id,class\nq,decoy\np,site\n").y.tolist() == ["site", "decoy"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("id,class\ns1,a\ns3,b\n", "sample 's2' in .*labels.csv: the label is missing; --drop-missing"),
        ("id,class\ns1,a\ns1,b\ns2,a\ns3,b\n", "two samples named 's1'"),
        ("id,class\nt1,a\nt2,a\nt3,b\n", "are not the samples'"),
        ("class\na\nb\n", "2 labels for 3 samples"),
        ("id,class,age\ns1,a,1\ns2,a,2\ns3,b,3\n", "--label$"),
    ],
)
def test_a_label_file_that_does_not_fit(labelled, labels, message):
    with pytest.raises(InputError, match=message):
        labelled(TABLE, labels, transpose=True)


def test_a_gene_that_is_named_like_an_id_is_a_feature(load):
    genes = "".join(f"{name},.1,.2\n" for name in [*"ABCDEFGHIJ", "Lsf-Id"])
    assert load(f"id,s1,s2\nclass,a,b\n{genes}", transpose=True).feature_names[-1] == "Lsf-Id"


@pytest.mark.parametrize("typo", ["malignent", "mailgnant", "bening", "M"])
@pytest.mark.parametrize("form", ["u,label\n|.5,{}\n", "kind,label\n|{},1\n", "|>s label={}\nACGT\n"])
def test_a_misspelt_word_is_no_class_or_category(load, typo, form):
    header, row = form.split("|")
    content = header + "".join(map(row.format, ["benign", "malignant"] * 5 + [typo]))
    with pytest.raises(InputError, match=f"line (12|21).*'{typo}' .1 row. looks like a misspelling.*--allow-rare"):
        load(content)
    assert len(load(content, allow_rare=True).rows) == 11


@pytest.mark.parametrize("labels", [["ALL", "CLL"] * 9 + ["AML"] * 3, ["ALL"] * 9 + ["AML"], ["T1", "T2"] * 9 + ["T3"]])
def test_rare_classes_that_are_meant(load, labels):
    assert load("u,label\n" + "".join(f".5,{label}\n" for label in labels)).y.tolist() == labels


def test_a_class_of_one_row_is_named(load):
    assert "a single row of 'Total'" in load("u,label\n" + ".1,a\n.2,b\n" * 5 + "1.5,Total").summary()
