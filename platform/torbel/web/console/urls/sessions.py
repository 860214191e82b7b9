from django.urls import path

from torbel.web.console.views import (
    accounts,
    data,
    erasure,
    leaderboard,
    payments,
    preview,
    replay,
    sessions,
)
from torbel.web.console.views.actions import action_page, amend_page

_SESSION = "sessions/<slug:id>/"
_SOCIETY = f"{_SESSION}societies/<int:number>/"
_SEAT = f"{_SOCIETY}seats/<int:seat>/"

urlpatterns = [
    path("", sessions.session_list, name="sessions"),
    path("open/", sessions.open_page, name="open"),
    path("preview/", preview.study_preview, name="study_preview"),
    path(_SESSION, sessions.session_page, name="session"),
    path(f"{_SESSION}live/", sessions.session_fragment, name="live"),
    path(f"{_SESSION}preview/", preview.session_preview, name="preview"),
    path(f"{_SESSION}play/", preview.play_page, name="play"),
    path(f"{_SESSION}play/<int:person>/prompt/", preview.prompt_fragment, name="prompt"),
    path(f"{_SESSION}delete/", erasure.delete_page, name="delete"),
    path(f"{_SESSION}amend/", amend_page, name="amend"),
    path(f"{_SESSION}sharing/", accounts.sharing, name="sharing"),
    path(f"{_SESSION}data/", data.data_page, name="data"),
    path(f"{_SESSION}data/export/", data.export_file, name="export"),
    path(f"{_SESSION}data/report/", data.report_file, name="report"),
    path(f"{_SESSION}leaderboard/", leaderboard.leaderboard_page, name="leaderboard"),
    path(f"{_SESSION}payments/", payments.payments_page, name="payments"),
    path(f"{_SESSION}payments/live/", payments.payments_fragment, name="payments_live"),
    path(f"{_SESSION}payments/preview/", payments.preview_page, name="pay"),
    path(f"{_SESSION}payments/listed/", payments.listed_page, name="listed"),
    path(f"{_SESSION}payments/doubts/", payments.doubts_page, name="doubts"),
    path(f"{_SESSION}payments/<int:person>/", payments.account_page, name="account"),
    path(f"{_SESSION}participants/<int:person>/erase/", erasure.erase_page, name="erase"),
    path(f"{_SESSION}<slug:action>/", action_page, name="act"),
    path(f"{_SESSION}participants/<int:person>/<slug:action>/", action_page, name="act_on_person"),
    path(_SOCIETY, sessions.society_page, name="society"),
    path(f"{_SOCIETY}replay/", replay.replay_page, name="replay"),
    path(f"{_SOCIETY}animation/", replay.film_page, name="film"),
    path(f"{_SOCIETY}<slug:action>/", action_page, name="act_on_society"),
    path(_SEAT, sessions.seat_page, name="seat"),
    path(f"{_SEAT}live/", sessions.seat_page, {"template": "console/seat/live.html"}, "seat_live"),
]
