import openpyxl
import pytest

from classification.data.sources import read_source
from classification.errors import InputError
from tests.pictures import picture

CLEAN = {"img/001.png": "007", "img/002.png": "007", "img/003.png": "é x"}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data" / "img").mkdir(parents=True)
    for seed, name in enumerate(CLEAN):
        picture("down", seed).save(tmp_path / "data" / name)
    return tmp_path / "data"


def read(folder, text, name="labels.csv"):
    (folder / name).write_text(text, encoding="utf-8", newline="")
    return read_source(folder)


def labels(source):
    return {sample.name: sample.label for sample in source.samples}


@pytest.mark.parametrize(
    "text",
    [
        "file,label\nimg/001.png,007\nimg/002.png,007\nimg/003.png,é x",
        "\ufeffFile Name;Class\r\nimg\\001.png;007\r\n"
        "IMG\\002.PNG; 007 \r\n.\\img\\003.png;e\u0301 x",
        "Survey, spring\n\nlabel\tnote\timage\n\n007\ta, b\t001\n\t\t\n007\t\t002\né x\t\t003\n",
        "001.png,007\n002.png,007\n003.png,é x",
        ",id,label\n1,3,é x\n2,1,007\n3,2,007",
        "Datei;Klasse\nC:\\x\\001.png;007\nC:\\x\\002.png;007\nC:\\x\\003.png;é x",
    ],
)
def test_a_table_gives_the_same_labels_however_it_was_saved(folder, text):
    assert labels(read(folder, text)) == CLEAN
    assert labels(read_source(folder / "labels.csv")) == CLEAN


def test_a_workbook_is_read_from_the_sheet_that_names_images(folder):
    workbook = openpyxl.Workbook()
    workbook.active.append(["About", "this file"])
    sheet = workbook.create_sheet()
    for row in (["Title"], [], ["image", "label"], [1, "007"], [2, 7], ["003", "é x"]):
        sheet.append(row)
    workbook.save(folder / "book.xlsx")
    assert labels(read_source(folder)) == CLEAN | {"img/002.png": "7"}


def test_split_and_group_columns_are_taken(folder):
    source = read(folder, "file,label,Split,group\n001,a,Train,p\n002,a,VAL,p\n003,b,test,")
    found = sorted((sample.name, sample.part, sample.group) for sample in source.samples)
    assert [row[1:] for row in found] == [("train", "p"), ("validation", "p"), ("test", "")]


def test_train_and_test_tables_give_the_split(folder):
    read(folder, "file,label\n001,a\n002,b", "train.csv")
    assert read(folder, "file,label\n003,a", "test.csv").report.parts == {"train": 2, "test": 1}


def test_rows_and_images_without_a_partner_are_listed(folder):
    report = read(folder, "file,label\n001,a\n001,b\n\nlost.png,a\n002,").report
    assert [(row.row, row.file) for row in report.unmatched_rows] == [(5, "lost.png")]
    assert [skip.reason for skip in report.skipped] == [
        "the label table gives it several labels: 'a', 'b'",
        "its label in the table is empty",
        "not in the label table",
    ]


def test_a_name_that_fits_two_images_is_not_guessed(folder):
    picture("down", 9).save(folder / "001.jpg")
    [row] = read(folder, "file,label\n001,a\n002,b").report.unmatched_rows
    assert "fits several images" in row.reason


def test_a_table_may_point_out_of_its_folder(folder, tmp_path):
    (tmp_path / "lists").mkdir()
    table = tmp_path / "lists" / "a.csv"
    table.write_text(f"file,label\n../data/img/001.png,a\n{folder}/img/002.png,b")
    assert read_source(table).report.classes == {"a": 1, "b": 1}


def test_only_a_table_named_for_labels_overrules_class_folders(image_folder):
    text = "file,label\ndown/0.png,x\nspots/0.png,y"
    assert len(read(image_folder, text, "predictions.csv").samples) == 36
    assert read(image_folder, text, "labels.csv").report.classes == {"x": 1, "y": 1}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"file,colour,shape\n001,red,round", "head it 'label'"),
        (b"file,label,split\n001,a,later", "row 2: the split 'later'"),
        ("file,label\n001,é".encode("cp1252"), "save it as CSV UTF-8"),
        (b"file,label\nlost,a", "No row of labels.csv names an image"),
    ],
)
def test_an_unusable_table_is_refused_with_the_cause(folder, content, cause):
    (folder / "labels.csv").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_source(folder / "labels.csv")
