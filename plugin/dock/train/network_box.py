"""One network from the catalogue, with its licence in view before anything is downloaded."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QLineEdit, QWidget

from ....backend.contract.jobs import CATALOGUE, TrainJob
from ....backend.contract.jobs.catalogue import PROMPTED
from ...processing.train_parameters import licence_line
from ...wording import tr
from ..fields import Fields
from ..widgets import Form, Note


class NetworkBox:
    def __init__(self, fields: Fields, form: Form, parent: QWidget) -> None:
        self._fields = fields
        fields.add_choice(form, "NETWORK")
        self.licence = Note(parent)
        form.addRow(self.licence)
        fields.add_switch(form, "ACCEPT_LICENCE")
        self.prompt = QLineEdit(TrainJob.prompt)
        form.add(tr("Prompt"), self.prompt)
        fields.add_choice(form, "TEACHER")
        fields.add_choice(form, "STUDENT")
        for name in ("NETWORK", "TEACHER", "STUDENT"):
            fields.choices[name].currentIndexChanged.connect(self._show)
        self._show()

    @property
    def chosen(self) -> str | None:
        name: str = self._fields.choices["NETWORK"].currentData()
        return name if name in CATALOGUE else None

    @property
    def is_prompted(self) -> bool:
        return self.chosen is not None and CATALOGUE[self.chosen].family in PROMPTED

    def _show(self) -> None:
        pair = [self._fields.choices[name] for name in ("TEACHER", "STUDENT")]
        names = [self.chosen] if self.chosen else [box.currentData() for box in pair]
        entries = [CATALOGUE[name] for name in dict.fromkeys(names)]
        self.licence.say("\n".join(licence_line(entry) for entry in entries if entry.licence))
        accept = self._fields.switches["ACCEPT_LICENCE"]
        accept.setChecked(False)  # accepting one licence is not accepting the next
        accept.setEnabled(any(entry.restricted for entry in entries))
        self.prompt.setEnabled(self.is_prompted)
        for box in pair:
            box.setEnabled(not self.chosen)
