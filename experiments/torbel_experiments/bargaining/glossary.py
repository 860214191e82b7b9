"""German and Chinese, word by word, as the English that bots read. Model-translated.

Wording that may name the items before their owner becomes "not", and so is left unread.
"""

import re

_GERMAN = {
    r"nicht|nie|niemals|oder|ausser|wert\w*|kein deal|keine einigung": "not",
    r"für (mich|dich|sie)|(bekomm|nehm|nimm|krieg|erhalt|behalt)\w* (ich|du|sie)": "not",
    r"gehör\w*|an (mich|dich|sie)|(geb|gib|lass|überlass)\w* (ich|du|sie)": "not",
    "ich|mir|mich": "i",
    "du|dir|dich|sie|ihnen": "you",
    "alles": "everything",
    "nichts": "nothing",
    "keine?n?|null": "0",
    "eine?n?|eins": "1",
    "zwei": "2",
    "drei": "3",
    "vier": "4",
    "fünf": "5",
    "der": "of the",
    "buch": "book",
    "büchern?": "books",
    "hat": "has",
    "hut": "hat",
    "hüten?": "hats",
    "bällen?": "balls",
    "abgemacht|einverstanden|ja|in ordnung": "agreed",
    "aber": "but",
    "wenn|falls": "if",
}
_CHINESE = {
    "0 件物品": "nothing",
    "[不没别或除值给归吗]|[我你您]的|我们": "not",
    "我": "i",
    "[你您]": "you",
    "剩下的?|其余的?": "rest",
    "[本顶个只]": "",
    **{numeral: str(n) for n, numeral in enumerate("零一二三四五")},
    "两": "2",
    "书": "books",
    "帽子?": "hats",
    "球": "balls",
    "成交|同意|好的|可以": "agreed",
    "但|可是": "but",
    "如果": "if",
}
_GLOSSARIES = {
    "de": [(re.compile(rf"\b(?:{words})\b"), gloss) for words, gloss in _GERMAN.items()],
    "zh": [(re.compile(words), gloss) for words, gloss in _CHINESE.items()],
}


def glossed(words: str, language: str) -> str:
    text = words.casefold()
    for pattern, gloss in _GLOSSARIES.get(language, ()):
        text = pattern.sub(f" {gloss} ", text)
    return text
