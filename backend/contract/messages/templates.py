"""Every message's English, by its id."""

from . import analysis, lab, mapping, models, report, training

TEMPLATES: dict[str, str] = {
    key: text
    for part in (mapping, models, lab, training, analysis, report)
    for key, text in part.TEMPLATES.items()
}
