from django.urls import path

from torbel.web.console.views import editor

urlpatterns = [
    path("studies/<slug:id>/edit/", editor.edit_page, name="edit"),
    path("studies/<slug:id>/edit/save/", editor.save, name="save_edits"),
]
