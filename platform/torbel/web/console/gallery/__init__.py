"""The gallery: installed games and whole designs, to play at once or to start a study from."""
