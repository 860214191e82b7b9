"""What is said to a model, in the study's language."""

from torbel.engine.language import translate


def say(language: str, template: str, /, **values: object) -> str:
    return translate(template, language, __file__).format_map(values)
