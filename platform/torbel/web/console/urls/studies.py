from django.urls import path

from torbel.web.console.views import studies, versions

_STUDY = "studies/<slug:id>/"

urlpatterns = [
    path("studies/", studies.study_list, name="studies"),
    path("studies/upload/", studies.upload_page, name="upload_study"),
    path(f"{_STUDY}download/", studies.download, name="download"),
    path(f"{_STUDY}copy/", studies.copy_page, name="copy_study"),
    path(f"{_STUDY}archive/", studies.archive, name="archive_study"),
    path(f"{_STUDY}sharing/", studies.sharing_page, name="study_sharing"),
    path(f"{_STUDY}versions/", versions.versions_page, name="versions"),
    path(f"{_STUDY}versions/compare/", versions.compare_page, name="compare"),
    path(f"{_STUDY}versions/<int:number>/restore/", versions.restore_page, name="restore"),
]
