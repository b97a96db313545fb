from django.urls import path

from webapp.jobs.views import jobs

app_name = "jobs"
urlpatterns = [
    path("jobs/<int:pk>/", jobs.detail, name="detail"),
    path("jobs/<int:pk>/panel/", jobs.panel, name="panel"),
    path("jobs/<int:pk>/cancel/", jobs.cancel, name="cancel"),
    path("jobs/<int:pk>/retry/", jobs.retry, name="retry"),
]
