"""A small recipe around every registered block, for the tests that all blocks must pass."""

from classification.blocks import ROLES, EncoderSpec
from classification.recipe_files import validate_recipe

# Only what makes a block quick. One that is not listed is tested with its defaults.
SMALL = {
    "backbone": {"model": "timm/resnet18.a1_in1k", "size": 64},
    "objects": {"size": 96},
    "cnn7": {"size": 48, "epochs": 1, "maps": 4, "hidden": 16},
    "alexnet": {"size": 67, "epochs": 1, "maps": 6, "hidden": 16},
    "fine-tune": {"model": "timm/resnet18.a1_in1k", "size": 48, "epochs": 1},
    "column": {"model": "timm/resnet18.a1_in1k", "size": 48, "epochs": 1, "frozen": 0.8},
    "v1": {"stride": 4, "longest": 128},
    "words": {"words": 8, "levels": [1, 2]},
    "fisher": {"gaussians": 2, "dimensions": 8},
    "sparse-codes": {"atoms": 8, "levels": [1]},
    "latent-topics": {"topics": 3},
    "co-occurrence": {"size": 96},
}


def block(kind):
    return {"kind": kind, **SMALL.get(kind, {})}


def branch(descriptor, encoder=None):
    return {"descriptor": block(descriptor), "encoder": encoder and block(encoder)}


def recipe_around(entry):
    kind = entry.model_fields["kind"].default
    data = {"features": {"branches": {"a": branch("glcm")}}, "classifier": block("knn")}
    if entry.role == "descriptor":
        local = entry(**block(kind)).local
        data["features"]["branches"] = {"a": branch(kind, "words" if local else None)}
    elif issubclass(entry, EncoderSpec):
        data["features"]["branches"] = {"a": branch("v1" if entry.local else "census", kind)}
    elif entry.role == "fusion":
        branches = {"a": branch("census"), "b": branch("census") | {"scaling": "sum"}}
        data["features"] = {"branches": branches, "fusion": block(kind)}
    else:
        data[entry.role] = block(kind)
    return validate_recipe(data)


def every_block():
    return {f"{r.role}-{kind}": entry for r in ROLES for kind, entry in r.registry.items()}
