from typing import Any

from ninja import Field, Router, Schema
from ninja.pagination import paginate

from classification.blocks import ROLES
from classification.presets import presets
from webapp.accounts.access import Request

router = Router(tags=["Recipes"])


class PresetOut(Schema):
    name: str
    title: str
    summary: str
    published: bool
    recipe: dict[str, Any]


class BlockOut(Schema):
    role: str
    kind: str
    title: str
    parameters: dict[str, Any] = Field(description="A JSON schema, with ranges and help.")


@router.get("/presets", response=list[PresetOut])
@paginate
def list_presets(request: Request) -> list[dict[str, Any]]:
    return [preset.model_dump(mode="json") for preset in presets().values()]


@router.get("/blocks", response=list[BlockOut])
@paginate
def list_blocks(request: Request) -> list[BlockOut]:
    """What a recipe of your own can be made of."""
    return [
        BlockOut(role=base.role, kind=kind, title=spec.title, parameters=spec.model_json_schema())
        for base in ROLES
        for kind, spec in base.registry.items()
    ]
