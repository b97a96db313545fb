import csv
import io

from classification.csv_text import csv_text


def test_formulas_become_text_and_the_rest_is_unchanged():
    row = ["=1+1", " @SUM(A1)", "-x", "\tx", 'a,"b"\nc', -0.5, None]
    [read] = csv.reader(io.StringIO(csv_text([row])))
    assert read == ["'=1+1", "' @SUM(A1)", "'-x", "'\tx", 'a,"b"\nc', "-0.5", ""]
