"""What users ask for: feature configs, experiments, and sweeps of experiments."""

from pathlib import Path

from django.conf import settings as django_settings
from django.db import models
from django.urls import reverse

from classification import experiment as library
from classification.errors import InputError
from classification.files import home
from classification.recipe import AnyRecipe, recipe_from_data
from classification.results import Predictions, Result
from webapp.experiments.scheduled import Scheduled


class Owned(models.Model):
    """Something that a user made, and that outlives the user's account."""

    owner = models.ForeignKey(
        django_settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )

    class Meta:
        abstract = True


class FeatureConfig(Owned):
    """Saved branches and their fusion. An experiment takes a copy, so edits change no result."""

    name = models.CharField(max_length=100, unique=True)
    features = models.JSONField()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("experiments:config", args=[self.pk])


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
        "datasets.DatasetVersion",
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
        Sweep, models.SET_NULL, null=True, blank=True, related_name="experiments"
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

    @property
    def scored(self) -> bool:
        """Whether it has a result. A refit on all images finishes without one."""
        return self.accuracy is not None

    @property
    def parsed_recipe(self) -> AnyRecipe:
        return recipe_from_data(self.recipe)

    @property
    def result_path(self) -> Path:
        return home() / "results" / f"{self.pk}.zip"

    def result(self) -> Result:
        return Result.read(self.result_path)

    def predictions(self) -> Predictions:
        return Predictions.read(self.result_path)

    def definition(self) -> library.Experiment:
        """The experiment as the library plans and runs it. Raises `InputError`."""
        if self.version is None:
            raise InputError(f"the data set {self.data_name} has been deleted")
        samples = self.version.samples()
        if self.classes:
            samples = [sample for sample in samples if sample.label in self.classes]
        return library.Experiment(samples, self.parsed_recipe, self.split, self.seed)
