from typing import TYPE_CHECKING

from django.db import models

from webapp.jobs.models import ACTIVE, Job, State

if TYPE_CHECKING:
    from classification.experiment import Experiment as Definition


class Scheduled(models.Model):
    """Where an experiment stands in the queue. Only `scheduling` writes these fields."""

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    error = models.TextField(blank=True)
    jobs = models.ManyToManyField(Job, related_name="experiments", blank=True, editable=False)
    priority = models.PositiveIntegerField(default=0)
    candidates = models.JSONField(default=list, editable=False)  # what `auto` has tried
    stop_requested = models.BooleanField(default=False, editable=False)
    uses = models.JSONField(default=list, editable=False)  # cache keys that eviction must spare
    setbacks = models.PositiveSmallIntegerField(default=0, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True, editable=False)
    finished_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        abstract = True

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    def definition(self) -> Definition:
        raise NotImplementedError
