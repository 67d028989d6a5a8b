import pytest

SWEEP = """
replicates = 4
rounds = 2
utterances = 30
[language]
file = "it.csv"
[children]
rule = "mine.py:demote"
[sweep]
"children.plasticity" = [0.1, 0.5, 1, 2]
"children.noise" = [1, 2, 3]
"""
RULE = """
def demote(update):
    update.ranks[update.winner > update.loser] -= update.plasticity[0]
"""


@pytest.fixture
def sweep(tmp_path):
    home = tmp_path / "hér study"
    home.mkdir()
    (home / "it.csv").write_text(
        "input,output,frequency,-A,B\n=ka,-en,3,1,\n=ka,'x,1,,1\nNA,007,1,1,\n"
    )
    (home / "mine.py").write_text(RULE)
    (home / "it.toml").write_text(SWEEP)
    return home / "it.toml"
