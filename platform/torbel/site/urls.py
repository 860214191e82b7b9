from django.http import HttpRequest, HttpResponse
from django.urls import include, path
from django.views.generic import RedirectView

from torbel.recruiters.prolific import webhooks
from torbel.site.health import database_is_there
from torbel.web import booking_views, notices, participant_views, study_files


def health(request: HttpRequest) -> HttpResponse:
    if not database_is_there():
        return HttpResponse("no database\n", content_type="text/plain", status=503)
    return HttpResponse("ok\n", content_type="text/plain")


urlpatterns = [
    path("", RedirectView.as_view(pattern_name="console:studies")),
    path("healthz", health),
    path("join/<slug:code>", participant_views.join, name="join"),
    path("p/<slug:token>/", participant_views.play, name="play"),
    path("p/<slug:token>/files/<str:name>", study_files.file),
    path("p/<slug:token>/book", booking_views.book, name="book"),
    path("p/<slug:token>/appointment.ics", booking_views.calendar, name="calendar"),
    path("hooks/prolific", webhooks.receive, name="prolific_webhook"),
    path("", include("torbel.web.lab.urls")),
    path("api/", include("torbel.web.console.api.urls")),
    path("console/", include("torbel.web.console.urls")),
]
handler400 = notices.bad_request
handler404 = notices.not_found
handler500 = notices.server_error
