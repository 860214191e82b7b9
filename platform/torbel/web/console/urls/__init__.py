from torbel.web.console.urls import accounts, checklist, editor, gallery, sessions, studies

app_name = "console"
urlpatterns = [
    route
    for area in (accounts, gallery, studies, editor, checklist, sessions)
    for route in area.urlpatterns
]
