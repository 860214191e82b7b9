from django.urls import path

from torbel.web.console.views import checklist, recruiting

_STUDY = "studies/<slug:id>/"

urlpatterns = [
    path(_STUDY, checklist.checklist_page, name="study"),
    path(f"{_STUDY}live/", checklist.checklist_fragment, name="study_live"),
    path(f"{_STUDY}start/<slug:kind>/", checklist.launch_page, name="launch"),
    path(f"{_STUDY}bundles/<slug:sha256>/", checklist.bundle_file, name="bundle"),
    path(f"{_STUDY}report/", checklist.report_file, name="study_report"),
    path(f"{_STUDY}data/", checklist.data_file, name="study_data"),
    path("sessions/<slug:id>/resume-run/", checklist.resume_page, name="resume_run"),
    path("sessions/<slug:id>/recruit/", recruiting.recruit_page, name="recruit"),
]
