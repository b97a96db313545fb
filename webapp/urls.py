from django.contrib import admin
from django.urls import include, path

from webapp import views

admin.site.site_header = admin.site.site_title = "Sightbench"

urlpatterns = [
    path("", views.home, name="home"),
    path("health", views.health, name="health"),
    path("", include("webapp.accounts.urls")),
    path("", include("webapp.jobs.urls")),
    path("datasets/", include("webapp.datasets.urls")),
    path("experiments/", include("webapp.experiments.urls")),
    path("models/", include("webapp.classifiers.urls")),
    path("api/", include("webapp.api.urls")),
    path("admin/", admin.site.urls),
]
