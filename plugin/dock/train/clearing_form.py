"""The inputs for teaching clearing, read as the parameters of coppice:trainclearing."""

from __future__ import annotations

from qgis.core import QgsProcessingException
from qgis.gui import QgsMapCanvas

from ...labelling.purposes import CLEARING
from ...processing.base import Parameters
from ...processing.imagery import AFTER, BEFORE
from ...wording import tr
from ..image_row import DATE, NAME, Row, as_parameters
from ..product_button import ProductButton
from ..widgets import Form, Note, bullets, column, folded, heading, row
from .form import TrainForm


class ClearingForm(TrainForm):
    algorithm, purpose = "coppice:trainclearing", CLEARING

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas, tr("My clearing"))
        self.before, self.after = self.others, self.images  # a gap is outlined where it shows
        self.bar.also_labelled = self.before
        self.before.setAccessibleName(tr("Images before"))
        self.after.setAccessibleName(tr("Images after"))
        self.pairs = Note(self)
        column(
            self,
            row(heading(self, tr("1. Tick the image before")), ProductButton(self.before)),
            self.before,
            row(heading(self, tr("2. Tick the image after")), ProductButton(self.after)),
            self.after,
            self.pairs,
            self.advice,
            row(heading(self, tr("3. Show it the clearing")), self.bar.new_button),
            self.labels,
            self.bar,
            heading(self, tr("4. Train")),
            self.add_minutes_and_name(Form()),
            folded(tr("Advanced"), self._advanced()),
        )
        self.changed.connect(self._show_pairs)

    def own_parameters(self) -> Parameters:
        before, after = self.before.ticked(), self.after.ticked()
        if not before or len(before) != len(after):
            raise QgsProcessingException(
                tr("Tick an image from before the clearing, and for each, one from after it.")
            )
        for first, second in zip(before, after):
            if first.key == second.key or _is_later(first, second):
                raise QgsProcessingException(
                    tr("{after} is not later than {before}. Check the ticks and the dates.").format(
                        before=first.text(NAME), after=second.text(NAME)
                    )
                )
        return {**as_parameters(before, BEFORE), **as_parameters(after, AFTER)}

    def _advanced(self) -> Form:
        form = Form()
        self.add_resolution(form)
        self.fields.add_choice(form, "NETWORK")
        self.fields.add_choice(form, "EXTENT_METHOD")
        self.fields.add_file(form, "START_FROM")
        self.fields.add_number(form, "SEED", 1)
        self.fields.add_choice(form, "DEVICE")
        self.fields.choices["NETWORK"].currentIndexChanged.connect(self._show_network)
        self._show_network()
        return form

    def _show_network(self) -> None:
        siamese = self.fields.choices["NETWORK"].currentData() == "siamese"
        self.fields.choices["EXTENT_METHOD"].setEnabled(siamese)

    def _show_pairs(self) -> None:
        """Several pair off by their order, which the two lists don't make plain."""
        pairs = [
            tr("{before} to {after}").format(before=first.text(NAME), after=second.text(NAME))
            for first, second in zip(self.before.ticked(), self.after.ticked())
        ]
        self.pairs.say(bullets(pairs) if len(pairs) > 1 else "")


def _is_later(first: Row, second: Row) -> bool:
    """As far as both dates go: either may be a bare year, or unknown."""
    known = min(len(first.text(DATE)), len(second.text(DATE)))
    return first.text(DATE)[:known] > second.text(DATE)[:known]
