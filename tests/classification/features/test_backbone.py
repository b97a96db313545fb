"""Pretrained networks: where their weights come from, and what is read from them."""

import shutil

import pytest
import timm
import torch
from torch.nn import functional

import classification
from classification import download
from classification.blocks.pretrained import Backbone
from classification.errors import InputError
from classification.extraction import ready_descriptor
from classification.features.pixels import squeezed
from classification.plan import downloads
from classification.recipe_files import load_recipe, with_settings
from tests.pictures import picture

RESNET = "timm/resnet18.a1_in1k"
SMALL = {"model": RESNET, "size": 64}
IMAGES = [picture("spots", 0, (90, 50), colour=True), picture("down", 0)]


def described(runtime, outputs, **parameters):
    specs = [Backbone(output=output, **parameters) for output in outputs]
    weights = download.install(specs[0].pretrained, runtime)
    descriptor = ready_descriptor(specs[0], weights, {}, runtime)
    with torch.no_grad():
        return descriptor, descriptor.transform_outputs(IMAGES, specs)


@pytest.fixture
def no_hub(monkeypatch):
    def cut():
        def refuse(*arguments, **options):
            raise ConnectionError

        monkeypatch.setattr(download, "try_to_load_from_cache", lambda *a, **k: None)
        monkeypatch.setattr(download, "hf_hub_download", refuse)

    return cut


def test_a_transformer_gives_its_class_token_and_mean_patch_as_timm_does(runtime):
    _, [pooled, points] = described(runtime, ["pooled", "map"], size=112)
    network = timm.create_model(Backbone().model[5:], pretrained=True, img_size=112).eval()
    mean, std = (torch.tensor(network.pretrained_cfg[k])[:, None, None] for k in ("mean", "std"))
    tokens = network.forward_features(
        (squeezed(IMAGES, (112, 112), torch.device("cpu")) - mean) / std
    )
    expected = torch.cat(
        [functional.normalize(t) for t in (tokens[:, 0], tokens[:, 1:].mean(1))], 1
    )
    assert functional.cosine_similarity(pooled, expected).min() > 0.998
    assert points.values.shape == (2 * 64, 384)


def test_one_forward_pass_gives_vectors_maps_and_named_scores(runtime):
    descriptor, (pooled, points, scores) = described(runtime, ["pooled", "map", "scores"], **SMALL)
    torch.testing.assert_close(points.values.view(2, 4, 512).mean(1), pooled, atol=0.05, rtol=0.02)
    assert points.positions[:4].tolist() == [[0.25, 0.25], [0.25, 0.75], [0.75, 0.25], [0.75, 0.75]]
    assert scores.sum(1).tolist() == pytest.approx([1, 1], abs=1e-4)
    assert descriptor.names(Backbone(output="scores"))[1] == "goldfish"


def test_scores_add_up_over_crops(runtime):
    _, [scores] = described(runtime, ["scores"], crops=(1, 3), **SMALL)
    assert scores.sum(1).tolist() == pytest.approx([10, 10], abs=1e-3)


def test_an_image_text_model_keeps_only_its_vision_half(runtime):
    name = "google/siglip2-base-patch16-224"
    descriptor, [pooled, points] = described(runtime, ["pooled", "map"], model=name, size=64)
    assert (pooled.shape, points.values.shape) == ((2, 768), (2 * 16, 768))
    assert (descriptor.weights / "model.safetensors").stat().st_size < 400e6
    with pytest.raises(InputError, match="has no classifier"):
        described(runtime, ["scores"], model=name, size=64)


def test_an_admins_state_dict_is_used_without_the_hub(runtime, home, no_hub):
    no_hub()
    (home / "weights").mkdir()
    state = timm.create_model("resnet18", num_classes=7).state_dict()
    torch.save({"state_dict": {f"module.{k}": v for k, v in state.items()}}, home / "weights/p.pth")
    _, [scores] = described(runtime, ["scores"], weights="p.pth", **SMALL)
    assert scores.shape == (2, 7)


def test_a_pickled_object_is_refused_unrun(runtime, home):
    class Trap:
        def __reduce__(self):
            return (open, (str(home / "ran"), "w"))

    (home / "weights").mkdir()
    torch.save(Trap(), home / "weights/p.pth")
    with pytest.raises(InputError, match="plain state dict"):
        described(runtime, ["pooled"], weights="p.pth", **SMALL)
    assert not (home / "ran").exists()


def test_a_download_is_announced_once_and_then_needs_no_network(runtime, image_folder, no_hub):
    recipe = with_settings(load_recipe("quick"), SMALL)
    assert [str(item) for item in downloads(recipe, runtime.store)] == [f"{RESNET} (47 MB)"]
    download.install(recipe.descriptors[0].pretrained, runtime)
    no_hub()
    assert downloads(recipe, runtime.store) == []
    assert classification.train(image_folder, recipe).result.accuracy > 0.9


def test_only_a_model_saved_with_its_weights_opens_on_a_machine_with_no_network(
    image_folder, home, tmp_path, no_hub
):
    model = classification.train(image_folder, "quick", settings=SMALL).model
    model.save(tmp_path / "light")
    model.save(tmp_path / "whole", with_weights=True)
    expected = model.predict(IMAGES)
    shutil.rmtree(home)
    assert classification.load(tmp_path / "light").predict(IMAGES) == expected
    shutil.rmtree(home)
    no_hub()
    with pytest.raises(InputError, match=r"connect to huggingface\.co"):
        classification.load(tmp_path / "light")
    assert classification.load(tmp_path / "whole").predict(IMAGES) == expected
