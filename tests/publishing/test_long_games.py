from torbel.history.transcript import LINES_ON_A_PAGE, Notice, Scene, paged


def test_pages_keep_every_line_in_order_and_cut_only_a_scene_that_fits_on_none():
    sizes = {"a": LINES_ON_A_PAGE - 1, "b": 2, "c": LINES_ON_A_PAGE + 1, "d": 1}
    scenes = [Scene(title, [Notice(f"{title}{n}") for n in range(sizes[title])]) for title in sizes]
    pages = paged(scenes)
    titles = [[scene.title for scene in page] for page in pages]
    assert titles == [["a"], ["b"], ["c"], ["c, continued", "d"]]
    kept = [line for page in pages for scene in page for line in scene.lines]
    assert kept == [line for scene in scenes for line in scene.lines]
    assert paged([]) == [[]]
