from django.urls import path

from webapp.accounts import views

app_name = "accounts"
urlpatterns = [
    path("login/", views.login, name="login"),
    path("logout/", views.logout, name="logout"),
    path("welcome/<uidb64>/<token>/", views.welcome, name="welcome"),
    path("password/", views.password, name="password"),
    path("users/", views.users, name="users"),
    path("users/<int:pk>/link/", views.link, name="link"),
    path("users/<int:pk>/role/", views.role, name="role"),
    path("users/<int:pk>/remove/", views.remove, name="remove"),
]
