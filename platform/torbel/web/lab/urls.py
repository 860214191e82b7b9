from django.urls import include, path

from torbel.web.lab import board_views, pay_sheet_views, room_views, seat_views

_session = [
    path("", board_views.board_page, name="board"),
    path("live/", board_views.part, {"template": "lab/live.html"}, name="live"),
    path("start/", board_views.part, {"template": "lab/start.html"}, name="start"),
    path("move/", board_views.part, {"template": "lab/move.html"}, name="move"),
    path("receipts/", board_views.receipts, name="receipts"),
    path("sheet/", pay_sheet_views.sheet_page, name="sheet"),
]

app_name = "lab"
urlpatterns = [
    path("seat/<slug:secret>/", seat_views.seat_page, name="seat"),
    path("seat/<slug:secret>/watch", seat_views.watch, name="watch"),
    path("console/lab/", room_views.room_list, name="rooms"),
    path("console/lab/rooms/<int:id>/", room_views.room_page, name="room"),
    path("console/lab/rooms/<int:id>/cards/", room_views.cards, name="cards"),
    path("console/lab/rooms/<int:id>/links.csv", room_views.links, name="links"),
    path("console/lab/sessions/<slug:id>/", include(_session)),
]
