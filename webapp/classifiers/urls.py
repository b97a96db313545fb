from django.urls import path

from webapp.classifiers.views import models

app_name = "classifiers"
urlpatterns = [
    path("", models.index, name="list"),
    path("<int:pk>/", models.detail, name="detail"),
]
