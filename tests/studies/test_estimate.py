from tests.support.people import study
from torbel.studies.estimate import estimate

MODEL = '[agents.m]\nmodel = "openai:gpt-4o"'


def test_the_worst_case_has_the_substitute_play_for_everyone(read):
    def cell(players, people=""):
        design = read(study(players, people=people, more=MODEL))
        return estimate(design, design.study.treatments[0])

    substituted = cell("human = 6", 'dropout = "substitute"\nsubstitute = "m"')
    assert substituted.worst_cost >= cell("m = 6").worst_cost > 0
    assert substituted.model_asks == cell("human = 6").worst_cost == 0
