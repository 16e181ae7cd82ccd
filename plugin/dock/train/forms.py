"""The Train tab's two forms, for vegetation and for clearing, as their algorithms' parameters."""

from __future__ import annotations

import re
from pathlib import Path

from qgis.core import QgsApplication, QgsProcessingException
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QLineEdit, QPushButton, QVBoxLayout, QWidget

from ....backend.contract.jobs import CATALOGUE, VEGETATION, TrainJob
from ....backend.contract.jobs.catalogue import PROMPTED
from ...labelling.layer import CLEARING
from ...paths import default_parent, fresh_model, fresh_path
from ...processing.base import Parameters
from ...processing.imagery import AFTER, BEFORE, UNLABELLED
from ...processing.training import licence_line
from ...sources.view import view_extent
from ...wording import tr
from ..fields import Fields
from ..image_list import DATE, NAME, ImageList, ImageRow, ProductButton, image_parameters
from ..widgets import Form, Note, bullets, column, folded, heading, narrow, row, tooltip
from .label_bar import LabelBar
from .label_box import LabelBox
from .suggestions import Suggestions

_NOT_IN_FILE_NAMES = re.compile(r'[\\/:*?"<>|]|^\.')


class TrainForm(QWidget):
    """What both forms have: two lists of images, their labels, and the model's name."""

    changed = pyqtSignal()  # something that the backend should be asked about
    algorithm: str
    purpose: str

    def __init__(self, canvas: QgsMapCanvas, default_name: str) -> None:
        super().__init__()
        self._default_name = default_name
        registry = QgsApplication.processingRegistry()
        self.fields = Fields(registry.createAlgorithmById(self.algorithm))
        self.images, self.others = ImageList(), ImageList()  # labels are drawn on the first
        self.advice = Note(self)
        self.labels = LabelBox(self.images, self.purpose)
        self.bar = LabelBar(canvas, self.images, self.labels)
        self.name = QLineEdit()
        for images in (self.images, self.others):
            images.changed.connect(self.changed)

    def own_parameters(self) -> Parameters:
        """The images, and whatever else only this form has."""
        raise NotImplementedError

    def label_parameters(self) -> Parameters:
        return self.labels.parameters()

    def parameters(self) -> Parameters:
        return {
            **self.own_parameters(),
            **self.label_parameters(),
            **self.fields.parameters(),
            "OUTPUT": str(self._model_path()),
        }

    def ticked(self) -> list[ImageRow]:
        return self.images.ticked() + self.others.ticked()

    def show_default_name(self) -> None:
        path = self._default_model()
        self.name.setPlaceholderText(path.stem)
        self.name.setToolTip(tooltip(tr("Saved in {folder}").format(folder=path.parent)))

    def add_minutes_and_name(self, form: Form) -> Form:
        self.fields.add_number(form, "MINUTES", 5)
        form.add(tr("Model's name"), self.name)
        return form

    def add_resolution(self, form: Form) -> None:
        self.fields.add_number(form, "RESOLUTION", 0.1, unset=tr("From the image"))
        self.fields.numbers["RESOLUTION"].valueChanged.connect(self.changed)

    def _model_path(self) -> Path:
        name = self.name.text().strip().removesuffix(".onnx")
        default = self._default_model()
        if _NOT_IN_FILE_NAMES.search(name):
            raise QgsProcessingException(
                tr("A model's name cannot start with a dot, or hold any of \\ / : * ? \" < > |")
            )
        return default.with_name(f"{name}.onnx") if name else default

    def _default_model(self) -> Path:
        """The same until that model exists, so that an interrupted run resumes."""
        return fresh_model(self._default_name)


class VegetationForm(TrainForm):
    """For coppice:train, and for coppice:suggest and coppice:compare on the same images."""

    algorithm, purpose = "coppice:train", VEGETATION

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas, tr("My forest"))
        self._canvas = canvas
        self.suggest_button = QPushButton(tr("Suggest where to label"))
        self.compare_button = QPushButton(tr("Compare models on these labels…"))
        self.suggestions = Suggestions(canvas, self)
        self.others_box = folded(tr("Other dates"), self._other_dates())
        self.others_box.setCollapsed(False)
        column(
            self,
            row(heading(self, tr("1. Tick the images to label")), ProductButton(self.images)),
            self.images,
            self.advice,
            self.others_box,
            row(heading(self, tr("2. Show it your forest")), self.bar.new_button),
            self.labels,
            self.bar,
            self.suggest_button,
            self.suggestions,
            heading(self, tr("3. Train")),
            self._method_and_name(),
            folded(tr("Advanced"), self._advanced()),
        )
        for images in (self.images, self.others):
            images.changed.connect(self._untick_duplicates)
        self.fields.files["WEIGHTS"].fileChanged.connect(self._set_weights)
        for box in (self.method, self.fields.choices["NETWORK"]):
            box.currentIndexChanged.connect(self._show_minutes)
        self._show_minutes()
        self._untick_duplicates()

    def own_parameters(self) -> Parameters:
        if not self.images.ticked():
            raise QgsProcessingException(tr("Tick the image that your labels describe."))
        return {
            **image_parameters(self.images.ticked()),
            **image_parameters(self.others.ticked(), UNLABELLED),
            "METHOD": self.method.currentData(),
            "PROMPT": self.network.prompt.text(),
        }

    def label_parameters(self) -> Parameters:
        return {} if self.network.is_prompted else super().label_parameters()

    def suggest_parameters(self) -> Parameters:
        settings = self.fields.parameters()
        return {
            **image_parameters(self.images.tick_shown(self._canvas)),
            "EXTENT": view_extent(self._canvas),
            "RESOLUTION": settings.get("RESOLUTION"),
            "SEED": settings["SEED"],
            "LOAD": False,
            "OUTPUT": str(fresh_path(default_parent(), tr("Where to label"), ".gpkg")),
        }

    def compare_parameters(self) -> Parameters:
        settings = self.fields.parameters()
        return {
            **image_parameters(self.images.ticked()),
            **self.labels.parameters(),
            **{name: settings.get(name) for name in ("RESOLUTION", "SEED", "DEVICE")},
            "OUTPUT": str(fresh_path(default_parent(), tr("Comparison"))),
        }

    def _other_dates(self) -> QVBoxLayout:
        layout = QVBoxLayout()
        self.others.setAccessibleName(tr("Other dates"))
        layout.addWidget(self.others)
        tip = Note(self, tr("Thorough learns to map these too."))
        layout.addLayout(row(tip, ProductButton(self.others)))
        return layout

    def _method_and_name(self) -> Form:
        self.method = narrow(QComboBox())
        self.method.addItem(tr("Quick: a first look, in seconds"), "quick")
        self.method.addItem(tr("Thorough: the best map"), "thorough")
        form = Form()
        form.add(tr("Method"), self.method)
        self.add_minutes_and_name(form)
        self.method.setCurrentIndex(self.method.findData(TrainJob.method))
        return form

    def _advanced(self) -> Form:
        form = Form()
        self.add_resolution(form)
        self.network = NetworkBox(self.fields, form, self)
        self.fields.add_number(form, "TAU", 0.05)
        self.fields.add_number(form, "PSEUDO_WEIGHT", 0.1)
        self.fields.add_switch(form, "CARRY_OVER")
        self.fields.add_switch(form, "PRETRAIN")
        self.fields.add_file(form, "START_FROM")
        self.fields.add_file(form, "WEIGHTS")
        self.fields.add_file(form, "CHECKPOINT")
        self.fields.add_number(form, "SEED", 1)
        self.fields.add_choice(form, "DEVICE")
        form.addRow(self.compare_button)
        return form

    def _show_minutes(self) -> None:
        has_network = self.network.chosen is not None
        self.method.setEnabled(not has_network)
        self.fields.numbers["MINUTES"].setEnabled(
            has_network or self.method.currentData() == "thorough"
        )

    def _set_weights(self, folder: str) -> None:
        self.bar.weights = folder or None

    def _untick_duplicates(self) -> None:
        """An image can't be both labelled and unlabelled, so the latest tick wins."""
        if self.sender() is self.others:
            edited, other = self.others, self.images
        else:
            edited, other = self.images, self.others
        keys = {image.key for image in edited.ticked()}
        for image in other.ticked():
            if image.key in keys:
                image.tick(False)
        title = tr("Other dates, with no labels ({count} ticked)")
        self.others_box.setTitle(title.format(count=len(self.others.ticked())))


class ClearingForm(TrainForm):
    """For coppice:trainclearing, on pairs of images from before and after."""

    algorithm, purpose = "coppice:trainclearing", CLEARING

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas, tr("My clearing"))
        # Labels are drawn on the later image, where the gaps show.
        self.before, self.after = self.others, self.images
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
        return {**image_parameters(before, BEFORE), **image_parameters(after, AFTER)}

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
        """List the pairs if there are several, since images pair off by their order."""
        pairs = [
            tr("{before} to {after}").format(before=first.text(NAME), after=second.text(NAME))
            for first, second in zip(self.before.ticked(), self.after.ticked())
        ]
        self.pairs.say(bullets(pairs) if len(pairs) > 1 else "")


class NetworkBox:
    """A network from the catalogue, with its licence in view before anything is downloaded."""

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
        """The one network to train, or None if the method picks a teacher and a student."""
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


def _is_later(first: ImageRow, second: ImageRow) -> bool:
    """Compare only as much as both dates have: either may be a bare year, or unknown."""
    known = min(len(first.text(DATE)), len(second.text(DATE)))
    return first.text(DATE)[:known] > second.text(DATE)[:known]
