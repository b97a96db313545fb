from typing import Annotated, Literal

import pytest
from django.http import QueryDict
from pydantic import Field

from classification.blocks import ROLES, Spec
from webapp.experiments.forms.blocks import BlockForm


class GadgetRole(Spec):
    role = "gadget"


class Gadget(GadgetRole):
    """Has a parameter of every type."""

    kind: Literal["gadget"] = "gadget"
    title = "A gadget"
    implementation = "nowhere"

    flag: bool = True
    count: int = Field(3, ge=1, le=9)
    share: float | None = Field(None, gt=0)
    shape: Literal[4, 5] = 4
    sizes: tuple[Annotated[int, Field(le=8)], ...] = (1, 2)
    batch: int | Literal["full"] = 16


def as_a_browser_posts(form, **changes):
    posted = QueryDict(mutable=True)
    for field in form:
        value = changes.get(field.name, field.value())
        if value is not False:
            posted[field.html_name] = "" if value is None else str(value)
    return posted


def reposted(**changes):
    posted = as_a_browser_posts(BlockForm(GadgetRole, None, prefix="x"), **changes)
    return BlockForm(GadgetRole, posted, prefix="x")


@pytest.mark.parametrize(
    ("role", "kind"), [(role, kind) for role in ROLES for kind in role.registry]
)
def test_every_blocks_form_posts_back_its_defaults(role, kind):
    default = role.registry[kind]()
    shown = BlockForm(role, None, prefix="x", initial=default)
    form = BlockForm(role, as_a_browser_posts(shown), prefix="x")
    assert form.is_valid(), form.errors
    assert form.spec == default


def test_a_new_block_gets_a_form_that_converts_each_type():
    typed = {"share": "0.5", "shape": "5", "sizes": "2, 8", "batch": "64"}
    form = reposted(flag=False, **typed)
    assert form.is_valid(), form.errors
    assert form.spec == Gadget(flag=False, share=0.5, shape=5, sizes=(2, 8), batch=64)


@pytest.mark.parametrize(
    "wrong",
    [{"count": 10}, {"count": ""}, {"share": 0}, {"sizes": "1, 9"}],
    ids=str,
)
def test_a_wrong_value_is_marked_on_its_own_field(wrong):
    assert list(reposted(**wrong).errors) == list(wrong)


def test_values_typed_for_another_block_are_not_carried_over():
    form = reposted(shown="another", count=9, flag=False)
    assert (form.errors, form.spec) == ({}, Gadget())
