from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import models
from django.db.models.functions import Now
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone

from classification.files import home


class Queue(models.TextChoices):
    COMPUTE = "compute"
    IMPORT = "import"
    CLASSIFY = "classify"


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (State.QUEUED, State.RUNNING)
PLANNING = "planning"  # the kind of job that decides an experiment's next steps


class JobQuerySet(models.QuerySet["Job"]):
    def active(self) -> JobQuerySet:
        return self.filter(state__in=ACTIVE)

    def shown(self) -> JobQuerySet:
        """Planning is bookkeeping: users see the steps that it leads to."""
        return self.exclude(kind=PLANNING)

    def ready(self, queue: str) -> JobQuerySet:
        """In the order of claiming: the oldest request of the user least recently served."""
        turn = models.F("owner__last_served_at").asc(nulls_first=True)
        return self.filter(queue=queue, state=State.QUEUED).order_by(
            "-priority", turn, "requested_at", "pk"
        )


class JobManager(models.Manager["Job"]):
    def get_queryset(self) -> JobQuerySet:
        return JobQuerySet(self.model).defer("arguments")  # a step's may list 50,000 images


class Job(models.Model):
    key = models.CharField(max_length=100, unique=True)
    queue = models.CharField(max_length=10, choices=Queue, default=Queue.COMPUTE)
    kind = models.CharField(max_length=20)
    title = models.TextField()
    url = models.CharField(max_length=200, blank=True, help_text="The page of what it works on.")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True)

    handler = models.CharField(max_length=200)
    arguments = models.JSONField(default=dict)
    on_end = models.CharField(max_length=200, blank=True)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    priority = models.PositiveIntegerField(default=0)
    attempt = models.PositiveIntegerField(default=0, help_text="Counts claims, and never falls.")
    crashes = models.PositiveSmallIntegerField(default=0, help_text="Attempts that lost a worker.")
    repeats = models.PositiveSmallIntegerField(default=0, help_text="Runs whose files were lost.")
    device = models.CharField(max_length=300, blank=True)
    progress = models.FloatField(default=0)
    seconds = models.FloatField(default=0, help_text="How long the last attempt has run.")
    error = models.TextField(blank=True)

    requested_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    objects = JobManager.from_queryset(JobQuerySet)()

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["state", "queue"])]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("jobs:detail", args=[self.pk])

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def is_step(self) -> bool:
        """Steps belong to experiments, and are cancelled and retried through them."""
        return self.handler.startswith("webapp.experiments.")

    @property
    def seconds_left(self) -> float | None:
        if self.state != State.RUNNING or self.progress < 0.02:
            return None
        return max(1, self.seconds * (1 - self.progress) / self.progress)

    @property
    def log_path(self) -> Path:
        return home() / "logs" / f"{self.pk}.log"

    @property
    def curves_path(self) -> Path:
        return self.log_path.with_suffix(".curves")


@receiver(post_delete, sender=Job)
def _remove_logs(instance: Job, **_: object) -> None:
    instance.log_path.unlink(missing_ok=True)
    instance.curves_path.unlink(missing_ok=True)


def _heard_lately() -> models.Q:
    # The database's clock is the only one that all machines share.
    return models.Q(heartbeat_at__gte=Now() - timedelta(seconds=settings.WORKER_TIMEOUT))


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self) -> WorkerQuerySet:
        return self.filter(_heard_lately())

    def gone(self) -> WorkerQuerySet:
        return self.exclude(_heard_lately())

    def serving(self, queue: str) -> WorkerQuerySet:
        return self.alive().filter(queue=queue, draining=False)


class Worker(models.Model):
    """One Celery process. Its supervisor keeps this row."""

    name = models.CharField(max_length=300, unique=True)
    host = models.CharField(max_length=255)
    pid = models.PositiveIntegerField(null=True, blank=True)
    queue = models.CharField(max_length=10, choices=Queue)
    device = models.CharField(max_length=20, default="cpu")
    device_name = models.CharField(max_length=200, blank=True)
    threads = models.PositiveSmallIntegerField(default=1)
    memory = models.PositiveBigIntegerField(default=0, help_text="Resident bytes.")
    gpu_memory = models.PositiveBigIntegerField(default=0, help_text="Reserved bytes.")
    is_ready = models.BooleanField(default=False, help_text="It has loaded its libraries.")
    draining = models.BooleanField(default=False, help_text="It takes no further jobs.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="workers")
    attempt = models.PositiveIntegerField(default=0, help_text="Of that job.")
    heartbeat_at = models.DateTimeField(db_default=Now())

    objects = WorkerQuerySet.as_manager()

    class Meta:
        ordering = ["host", "queue", "device", "pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def status(self) -> str:
        if self.draining:
            return "draining" if self.pid else "drained"
        if not self.is_ready:
            return "starting"
        return "running" if self.job_id else "idle"


class Installation(models.Model):
    """One row, by which a worker knows that it has joined the right server."""

    version = models.CharField(max_length=50)
    home_token = models.CharField(max_length=64, help_text="Also lies in the shared folder.")

    def __str__(self) -> str:
        return f"Sightbench {self.version}"
