from django.urls import path

from torbel.web.console.views import sessions

urlpatterns = [
    path("studies/<slug:id>/", sessions.session_list, name="study"),
]
