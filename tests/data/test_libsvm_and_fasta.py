import pytest

from svmforms import InputError

FASTA = ">a label=site\nACGT\nAC\n\n>b label=decoy\nttga\n"


def test_indices_start_at_one(load):
    assert load("1 2:7").X.toarray().tolist() == [[0, 7]]


def test_comments_blank_lines_and_empty_rows(load):
    data = load("\ufeff# a, b\r\n\r\n-1\r\n+1\tqid:3 1:.5 3:1e1 # c\r\n")
    assert (data.X.format, data.X.toarray().tolist()) == ("csr", [[0, 0, 0], [0.5, 0, 10]])
    assert data.y.tolist() == [-1, 1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 2:1 2:7", "no repeat"),
        ("1 3:1 2:7", "must rise"),
        ("1 0:1", "--zero-based"),
        ("1 1:nan", "'1:nan'"),
        ("1 1:1_0", "'1:1_0'"),
        ("1 1:1 7", "'7'"),
        ("1 qid7:2 2:1", "'qid7:2'"),
        ("1 16777217:1", "limit"),
        ("1 99999999999999999999:1", "limit"),
        ("1:1 2:1", "label is missing"),
    ],
)
def test_a_bad_line_is_refused_with_its_number(load, line, message):
    with pytest.raises(InputError, match=f"line 2503: .*{message}"):
        load("# comment\n\n" + "1 1:1\n" * 2500 + line)


def test_prediction_has_the_models_base_and_at_least_its_width(load):
    schema = load("1 0:1 2:1\n2 1:1", zero_based=True).schema
    data = load("1:5", schema=schema)
    assert (data.X.toarray().tolist(), data.y) == ([[0, 5, 0]], None)
    data = load("1 1:5 7:1", schema=schema)
    assert data.X.toarray().tolist() == [[0, 5, 0, 0, 0, 0, 0, 1]]


def test_classes_and_options_that_do_not_apply(load):
    assert load("1 1:1\n2 1:2\n3 1:3", classes=[1, 3]).X.toarray().tolist() == [[1], [3]]
    with pytest.raises(InputError, match="--transpose does not apply"):
        load("1 1:1", transpose=True)


@pytest.mark.parametrize("mark", [" label=", " ", "|", " from a worm Class="])
def test_wrapped_and_lower_case_fasta(load, mark):
    data = load(FASTA.replace(" label=", mark))
    assert (data.X.tolist(), data.y.tolist()) == (["ACGTAC", "TTGA"], ["site", "decoy"])


def test_sequences_move_between_fasta_and_tables(load):
    data = load(">new\nAC\n", schema=load("1,ACGT\n-1,TTGA").schema)
    assert (data.X.tolist(), data.y, data.ids) == (["AC"], None, ["new"])
    assert load("name,dna\nn,ACGT\n", schema=load(FASTA).schema).X.tolist() == ["ACGT"]


def test_an_ambiguous_title_needs_the_label(load):
    content = ">a x 1\nAC\n>b y 0\nAC\n>c x 0\nAC\n>d y 1\nAC"
    with pytest.raises(InputError, match=r"fields 2 and 3.*--label"):
        load(content)
    assert load(content, label=3).y.tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FASTA + ">c label=site\n", "line 7: the record has no sequence"),
        (FASTA + ">c\nAC", "line 7.*label is missing"),
        (FASTA + "AC1", "line 7: '1'"),
        (">a\nAC\n>b\nGT", "no label.*--label"),
    ],
)
def test_bad_fasta(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)
