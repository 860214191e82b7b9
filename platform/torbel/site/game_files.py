from django.contrib.staticfiles.finders import FileSystemFinder
from django.core.files.storage import FileSystemStorage

from torbel.studies.games import static_folders


class GameFinder(FileSystemFinder):
    """Serves each installed game's own scripts and styles."""

    def __init__(self) -> None:
        self.locations = [(at, str(folder)) for at, folder in static_folders().items()]
        self.storages = {}
        for at, folder in self.locations:
            self.storages[folder] = FileSystemStorage(folder)
            self.storages[folder].prefix = at
