"""Finds the studies for the Studies page, and counts their sessions."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from torbel.web.console.models.sessions import Ownership
from torbel.web.console.models.studies import StoredStudy, StudyVersion

_MOST_WORDS = 20


class Row(NamedTuple):
    study: StoredStudy
    sessions: int
    tests: int


def matching(studies: QuerySet[StoredStudy], search: str = "") -> QuerySet[StoredStudy]:
    """Each word is in the name, the owner's name or the study file. The last changed is first."""
    latest = StudyVersion.objects.filter(study=OuterRef("pk"), number=OuterRef("version"))
    for word in search.split()[:_MOST_WORDS]:
        in_names = Q(name__icontains=word) | Q(owner__username__icontains=word)
        studies = studies.filter(in_names | Exists(latest.filter(toml__icontains=word)))
    return studies.select_related("owner").order_by("-changed", "pk")


def with_sessions(studies: Iterable[StoredStudy]) -> list[Row]:
    studies = list(studies)
    opened = Ownership.objects.filter(version__study__in=studies)
    counts = Counter(opened.values_list("version__study", "session__test"))
    return [Row(study, counts[study.pk, False], counts[study.pk, True]) for study in studies]
