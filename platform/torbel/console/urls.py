from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from torbel.console import views

app_name = "console"
urlpatterns = [
    path("", views.session_list, name="sessions"),
    path("sign-in/", LoginView.as_view(template_name="console/sign_in.html"), name="sign_in"),
    path("sign-out/", LogoutView.as_view(), name="sign_out"),
    path("enter/<slug:secret>", views.enter, name="enter"),
    path("sessions/<slug:id>/", views.session_page, name="session"),
    path("sessions/<slug:id>/live/", views.session_fragment, name="live"),
    path("sessions/<slug:id>/end/", views.end, name="end"),
    path("sessions/<slug:id>/societies/<int:number>/", views.society_page, name="society"),
]
