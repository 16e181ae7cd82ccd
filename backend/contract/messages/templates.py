"""Every message's English, by its id."""

from . import analysis, cards, lab, mapping, models, report, training

TEMPLATES: dict[str, str] = {
    key: text
    for part in (mapping, models, cards, lab, training, analysis, report)
    for key, text in part.TEMPLATES.items()
}
