from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from torbel.engine import GameError
from torbel.studies.problems import StudyError
from torbel.web.console import access, opening
from torbel.web.console.gallery.entries import designs, find_entry, games
from torbel.web.console.studies.store import NotStored
from torbel.web.console.views.guard import form_page


@form_page
def gallery_page(request: HttpRequest) -> HttpResponse:
    owner, refusal = access.researcher(request), None
    start, play = request.POST.get("start", ""), request.POST.get("play", "")
    try:
        if entry := find_entry(start or play):
            if start:
                return redirect("console:edit", entry.start(owner).pk)
            return redirect("console:play", entry.play(owner).pk)
        if start or play:
            raise opening.NotOpened("It is no longer in the gallery.")
    except (opening.NotOpened, NotStored, StudyError, GameError) as error:
        refusal = error
    context = {"designs": designs(), "games": games(), "refusal": refusal}
    return render(request, "console/gallery/page.html", context)
