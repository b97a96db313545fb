from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from tests.webapp.jobs.handlers import queue, worker
from webapp.jobs import services
from webapp.jobs.models import Job, Queue, State, Worker
from webapp.jobs.stages import by_stage


def test_the_panel_shows_progress_and_time_left_then_reloads_the_page(client_of, member):
    queue(owner=member)
    job = services.claim(worker().name)
    Job.objects.update(progress=0.25, seconds=10)
    client, panel = client_of(member), reverse("jobs:panel", args=[job.pk])
    assert "about 30 s left" in client.get(panel).text
    client.post(reverse("jobs:cancel", args=[job.pk]))
    assert client.get(panel)["HX-Refresh"] == "true"


def test_a_log_is_shown_as_text(client_of, viewer, run_jobs):
    job = queue()
    run_jobs()
    assert "&lt;b&gt;halfway" in client_of(viewer).get(job.get_absolute_url()).text


def test_a_waiting_job_says_when_there_is_no_worker(client_of, viewer):
    page = client_of(viewer).get(queue().get_absolute_url())
    assert "No compute worker is running" in page.text


def test_a_stage_estimates_its_time_from_the_jobs_so_far():
    [stage] = by_stage(
        [
            Job(kind="extraction", state=State.DONE, progress=1, seconds=10),
            Job(kind="extraction", state=State.RUNNING, progress=0.5, seconds=5),
            Job(kind="extraction", state=State.QUEUED),
        ]
    )
    assert (stage.state, stage.done, stage.seconds_left) == (State.RUNNING, 1, 15)


def test_an_admin_drains_and_resumes_a_worker(client_of, admin):
    client, busy = client_of(admin), worker(pid=1)
    page = client.post(reverse("jobs:drain", args=[busy.pk]), follow=True).text
    assert "Draining" in page
    assert "No worker is taking compute work" in page
    client.post(reverse("jobs:resume", args=[busy.pk]))
    assert Worker.objects.serving(Queue.COMPUTE).exists()


def test_health_needs_a_live_worker_on_every_queue(client, db):
    for name in Queue.values:
        worker(name, name)
    assert client.get("/health").status_code == 200
    Worker.objects.filter(name="import").update(heartbeat_at=timezone.now() - timedelta(minutes=1))
    response = client.get("/health")
    assert response.status_code == 503
    assert [name for name, ok in response.json().items() if not ok] == ["healthy", "import"]
