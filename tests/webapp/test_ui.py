import pytest

from webapp.ui import sentence


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("the file is empty", "The file is empty"),
        ("timm/resnet18.tv_in1k could not be downloaded",) * 2,
        ("cat.jpg: damaged image",) * 2,
        (ValueError("no worker"), "No worker"),
        (None, ""),
    ],
)
def test_a_message_gets_a_capital_but_a_name_keeps_its_spelling(message, shown):
    assert sentence(message) == shown
