from django.urls import path

from torbel.web.console.views import gallery, preview

urlpatterns = [
    path("make/", gallery.gallery_page, name="games"),
    path("studies/<slug:id>/play/", preview.stored_preview, name="study_play"),
]
