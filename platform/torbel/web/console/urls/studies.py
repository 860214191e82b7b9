from django.urls import path

from torbel.web.console.views import sessions

urlpatterns = [
    path("studies/", sessions.session_list, name="studies"),
    path("studies/<slug:id>/versions/", sessions.session_list, name="versions"),
    path("studies/<slug:id>/sharing/", sessions.session_list, name="study_sharing"),
    path("studies/<slug:id>/download/", sessions.session_list, name="download"),
]
