from django.urls import path

from webapp.classifiers.views import batches, models, predictions

app_name = "classifiers"
urlpatterns = [
    path("", models.index, name="list"),
    path("import/", models.upload, name="import"),
    path("<int:pk>/", predictions.detail, name="detail"),
    path("<int:pk>/about/", models.about, name="about"),
    path("<int:pk>/file/", models.file, name="file"),
    path("<int:pk>/rename/", models.rename, name="rename"),
    path("<int:pk>/delete/", models.delete, name="delete"),
    path("<int:pk>/review/", models.review, name="review"),
    path("<int:pk>/review/save/", models.save_review, name="save_review"),
    path("<int:pk>/warm/", predictions.warm, name="warm"),
    path("<int:pk>/classify/", predictions.classify, name="classify"),
    path("answers/<int:pk>/", predictions.prediction, name="prediction"),
    path("answers/<int:pk>/picture.jpg", predictions.picture, name="picture"),
    path("answers/<int:pk>/explain/", predictions.explain, name="explain"),
    path("answers/<int:pk>/correct/", predictions.correct, name="correct"),
    path("<int:pk>/batches/", batches.index, name="batches"),
    path("<int:pk>/batches/dataset/", batches.start_dataset, name="start_dataset"),
    path("<int:pk>/batches/upload/", batches.announce, name="announce"),
    path("<int:model_pk>/batches/upload/<int:pk>/", batches.start_upload, name="start_upload"),
    path("batches/<int:pk>/", batches.detail, name="batch"),
    path("batches/<int:pk>/answers.csv", batches.table, name="batch_table"),
    path("batches/<int:pk>/sorted.zip", batches.sorted_zip, name="batch_zip"),
    path("batches/<int:pk>/delete/", batches.delete, name="delete_batch"),
]
