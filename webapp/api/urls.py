from django.urls import include, path

from webapp.api import views
from webapp.api.root import api

pages = [
    path("", views.tokens, name="list"),
    path("<int:pk>/revoke/", views.revoke, name="revoke"),
]
urlpatterns = [path("tokens/", include((pages, "tokens"))), path("", api.urls)]
