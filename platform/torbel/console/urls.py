from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from torbel.console import views

app_name = "console"
urlpatterns = [
    path("", views.sessions, name="sessions"),
    path("sign-in/", LoginView.as_view(template_name="console/sign_in.html"), name="sign_in"),
    path("sign-out/", LogoutView.as_view(), name="sign_out"),
    path("enter/<slug:secret>", views.enter, name="enter"),
]
