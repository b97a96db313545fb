from django.urls import path

from webapp.jobs.views import jobs, workers

app_name = "jobs"
urlpatterns = [
    path("workers/", workers.overview, name="workers"),
    path("workers/<int:pk>/drain/", workers.drain, {"draining": True}, name="drain"),
    path("workers/<int:pk>/resume/", workers.drain, {"draining": False}, name="resume"),
    path("jobs/<int:pk>/", jobs.detail, name="detail"),
    path("jobs/<int:pk>/panel/", jobs.panel, name="panel"),
    path("jobs/<int:pk>/cancel/", jobs.cancel, name="cancel"),
    path("jobs/<int:pk>/retry/", jobs.retry, name="retry"),
]
