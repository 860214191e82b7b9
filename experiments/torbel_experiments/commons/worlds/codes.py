"""What a cell looks like, in two characters.

Waste in Cleanup and apples in Harvest are a hue's initial and a level: "r2" is dark red waste,
or an over-ripe red apple. Stations are "S0" to "S3".
"""

GROUND = ".."
WATER = "~~"  # clean river and the stream look alike
TREE = ",,"  # with no apple on it, in both worlds
APPLE = "@@"  # Cleanup's apples have no hue
UNSEEN = "??"

HUES = ("red", "yellow", "green", "cyan", "purple")
SHADES = ("light", "mid", "dark")
STAGES = ("unripe", "ripe", "over-ripe")

# Each code's hue and level, or its type of station, as numbers.
TINTED = {f"{name[0]}{level}": (hue, level) for hue, name in enumerate(HUES) for level in range(3)}
STATIONS = {f"S{kind}": kind for kind in range(4)}


def tinted(hue: int, level: int) -> str:
    return f"{HUES[hue][0]}{level}"


def station(kind: int) -> str:
    return f"S{kind}"


def letter(player: int) -> str:
    return chr(ord("A") + player)
