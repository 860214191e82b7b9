from django.urls import path

from torbel.web.console.views import gallery, panel, preview

urlpatterns = [
    path("make/", gallery.gallery_page, name="games"),
    path("studies/<slug:id>/play/", preview.stored_preview, name="study_play"),
    path("studies/<slug:id>/panel/", panel.panel_fragment, name="panel"),
    path("studies/<slug:id>/panel/figures/", panel.figures_fragment, name="panel_figures"),
    path("studies/<slug:id>/panel/screen/", panel.screen_page, name="panel_screen"),
    path("studies/<slug:id>/panel/file/", panel.shown_file, name="panel_file"),
]
