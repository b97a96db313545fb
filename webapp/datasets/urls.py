from django.urls import path

from webapp.datasets.views import edits, imports, pages

app_name = "datasets"
urlpatterns = [
    path("", pages.index, name="list"),
    path("<int:pk>/", pages.detail, name="detail"),
    path("<int:pk>/classes/", pages.classes, name="classes"),
    path("<int:pk>/groups/", pages.groups, name="groups"),
    path("<int:pk>/history/", pages.history, name="history"),
    path("<int:pk>/download/", pages.download, name="download"),
    path("thumbnails/<str:key>", pages.thumbnail, name="thumbnail"),
    path("images/<str:key>", pages.image, name="image"),
    path("<int:pk>/edit/", edits.edit_images, name="edit"),
    path("<int:pk>/classes/rename/", edits.rename_classes, name="rename-classes"),
    path("<int:pk>/restore/", edits.restore, name="restore"),
    path("<int:pk>/describe/", edits.describe, name="describe"),
    path("<int:pk>/delete/", edits.delete, name="delete"),
    path("disk/", edits.disk, name="disk"),
    path("disk/reclaim/", edits.reclaim, name="reclaim"),
    path("new/", imports.new, name="new"),
    path("new/demo/", imports.demo, name="demo"),
    path("new/folder/", imports.server_folder, name="folder"),
    path("<int:pk>/add/", imports.add, name="add"),
    path("uploads/<int:pk>/", imports.report, name="upload"),
    path("uploads/<int:pk>/send/", imports.send, name="send"),
    path("uploads/<int:pk>/start/", imports.start, name="start"),
    path("uploads/<int:pk>/skipped.csv", imports.skipped, name="skipped"),
    path("uploads/<int:pk>/discard/", imports.discard, name="discard"),
]
