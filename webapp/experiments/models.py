"""What users ask for: feature configs, experiments, and sweeps of experiments."""

from functools import partial
from pathlib import Path
from typing import Any, Self

from django.conf import settings as django_settings
from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.urls import reverse
from django.utils.text import Truncator

from classification import experiment as library
from classification.errors import InputError
from classification.evaluation.sweeps import Proposal
from classification.files import fingerprint, home
from classification.recipe import AnyRecipe, Recipe, Search, recipe_from_data
from classification.recipe_files import validate_recipe
from classification.results import Predictions, Result
from webapp.datasets.models import DatasetVersion
from webapp.experiments.scheduled import Scheduled
from webapp.jobs.models import State


class Owned(models.Model):
    """Something that a user made, and that outlives the user's account."""

    owner = models.ForeignKey(
        django_settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )

    class Meta:
        abstract = True


def check_features(features: Any) -> None:
    try:
        validate_recipe({"features": features})
    except InputError as error:
        raise ValidationError(str(error)) from error


class FeatureConfig(Owned):
    """Saved branches and their fusion. An experiment takes a copy, so edits change no result."""

    name = models.CharField(max_length=100, unique=True)
    features = models.JSONField(validators=[check_features])

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"{reverse('experiments:configs')}#{self.choice_key}"

    @property
    def recipe(self) -> Recipe:
        """These features under the default classifier."""
        return Recipe(features=self.features)

    @property
    def choice_key(self) -> str:
        return f"config-{self.pk}"

    @property
    def summary(self) -> str:
        return " + ".join(
            " → ".join(block.title for block in (branch.descriptor, branch.encoder) if block)
            for branch in self.recipe.features.branches.values()
        )


class Sweep(Owned):
    """Experiments that were submitted together, and are read and cancelled as one."""

    name = models.CharField(max_length=200)
    created_at = models.DateTimeField(auto_now_add=True)
    study = models.CharField(max_length=50, blank=True)
    tables = models.JSONField(default=list, blank=True, help_text="The study's chosen tables.")
    benchmark = models.CharField(
        max_length=50, blank=True, help_text="The paper's data set, if the study runs on one."
    )

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("experiments:sweep", args=[self.pk])


class Experiment(Owned, Scheduled):
    """One frozen recipe, on one split of one version of a data set."""

    name = models.CharField(max_length=200)
    version = models.ForeignKey(
        DatasetVersion,
        models.SET_NULL,  # the scores outlive the images
        null=True,
        blank=True,
        related_name="experiments",
    )
    data_name = models.CharField(max_length=300, help_text="The data set's name when submitted.")
    data_key = models.CharField(max_length=32, help_text="Equal for runs on the same images.")
    classes = models.JSONField(default=list, blank=True, help_text="Empty means all of them.")
    split = models.CharField(max_length=40)
    seed = models.PositiveIntegerField(default=0)
    recipe = models.JSONField()
    method = models.CharField(max_length=200, help_text="What the recipe is called in tables.")

    sweep = models.ForeignKey(
        Sweep, models.CASCADE, null=True, blank=True, related_name="experiments"
    )
    settings = models.JSONField(default=dict, blank=True, help_text="The values a sweep gave it.")
    table = models.CharField(max_length=50, blank=True, help_text="Its table in a study.")
    refit_of = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="refits"
    )

    accuracy = models.FloatField(null=True, blank=True)
    accuracy_low = models.FloatField(null=True, blank=True)
    accuracy_high = models.FloatField(null=True, blank=True)
    balanced_accuracy = models.FloatField(null=True, blank=True)
    balanced_low = models.FloatField(null=True, blank=True)
    balanced_high = models.FloatField(null=True, blank=True)
    macro_f1 = models.FloatField(null=True, blank=True)
    top5_accuracy = models.FloatField(null=True, blank=True)
    majority_accuracy = models.FloatField(null=True, blank=True)
    unbalanced = models.BooleanField(default=False)
    optimistic = models.BooleanField(default=False)
    warnings = models.JSONField(default=list, blank=True)
    n_train = models.PositiveIntegerField(null=True, blank=True)
    n_test = models.PositiveIntegerField(null=True, blank=True)
    n_features = models.PositiveIntegerField(null=True, blank=True)
    training_seconds = models.FloatField(null=True, blank=True)
    seconds_per_image = models.FloatField(null=True, blank=True)
    device = models.CharField(max_length=200, blank=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("experiments:detail", args=[self.pk])

    @classmethod
    def of(
        cls, proposal: Proposal, version: DatasetVersion, *, name: str = "", **fields: Any
    ) -> Self:
        """An unsaved experiment. The proposal's split must have been chosen."""
        repeat = f", seed {proposal.seed}" if proposal.seed else ""
        return cls(
            name=Truncator(name or f"{proposal.title} on {version.dataset}{repeat}").chars(200),
            version=version,
            data_name=proposal.data_title(str(version)),
            data_key=fingerprint(version.pk, proposal.classes),
            classes=proposal.classes,
            split=proposal.split or "",
            seed=proposal.seed,
            recipe=proposal.recipe.model_dump(mode="json"),
            method=proposal.method,
            settings=proposal.settings,
            table=proposal.table,
            **fields,
        )

    @property
    def scored(self) -> bool:
        """Whether it has a result. A refit on all images finishes without one."""
        return self.accuracy is not None

    @property
    def is_refit(self) -> bool:
        return self.split == library.EVERYTHING

    @property
    def can_refit(self) -> bool:
        """After k folds or leave-one-out, the kept model has learnt from every image already."""
        return self.scored and bool(self.version_id) and not self.split.startswith(("kfold", "loo"))

    @property
    def can_keep_best(self) -> bool:
        return self.is_active and any(each["state"] == "validated" for each in self.candidates)

    @property
    def is_served(self) -> bool:
        return self.jobs.filter(state=State.RUNNING).exists()

    @property
    def parsed_recipe(self) -> AnyRecipe:
        return recipe_from_data(self.recipe)

    @property
    def result_path(self) -> Path:
        return home() / "results" / f"{self.pk}.zip"

    def result(self) -> Result:
        return Result.read(self.result_path)

    def fitted_recipe(self) -> AnyRecipe:
        """For `auto`, once it has finished, the recipe that won."""
        recipe, model = self.parsed_recipe, getattr(self, "model", None)
        return model.info.recipe if model and isinstance(recipe, Search) else recipe

    def predictions(self) -> Predictions:
        return Predictions.read(self.result_path)

    @property
    def proposal(self) -> Proposal:
        return Proposal(
            self.method,
            self.parsed_recipe,
            self.settings,
            self.split,
            self.seed,
            tuple(self.classes),
            self.table,
        )

    def definition(self) -> library.Experiment:
        """The experiment as the library plans and runs it. Raises `InputError`."""
        return self.proposal.on(self.existing_version().samples(), str(self.created_at))

    def existing_version(self) -> DatasetVersion:
        if self.version is None:
            raise InputError(f"The data set {self.data_name} has been deleted.")
        return self.version


@receiver(post_delete, sender=Experiment)
def _delete_result(instance: Experiment, **_: Any) -> None:
    transaction.on_commit(partial(instance.result_path.unlink, missing_ok=True))
