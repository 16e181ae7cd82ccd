"""The inputs for teaching vegetation, as the parameters of coppice:train and coppice:suggest."""

from __future__ import annotations

from qgis.core import QgsProcessingException
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtWidgets import QComboBox, QPushButton, QVBoxLayout

from ....backend.contract.jobs import VEGETATION, TrainJob
from ...processing.base import Parameters
from ...processing.imagery import UNLABELLED
from ...wording import tr
from ..area_box import in_view
from ..image_row import as_parameters
from ..output import default_parent, fresh_path
from ..product_button import ProductButton
from ..widgets import Form, Note, column, folded, heading, narrow, row
from .form import TrainForm
from .network_box import NetworkBox
from .suggestions import Suggestions


class VegetationForm(TrainForm):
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
            images.changed.connect(self._keep_apart)
        self.fields.files["WEIGHTS"].fileChanged.connect(self._set_weights)
        for box in (self.method, self.fields.choices["NETWORK"]):
            box.currentIndexChanged.connect(self._show_minutes)
        self._show_minutes()
        self._keep_apart()

    def own_parameters(self) -> Parameters:
        if not self.images.ticked():
            raise QgsProcessingException(tr("Tick the image that your labels describe."))
        return {
            **as_parameters(self.images.ticked()),
            **as_parameters(self.others.ticked(), UNLABELLED),
            "METHOD": self.method.currentData(),
            "PROMPT": self.network.prompt.text(),
        }

    def label_parameters(self) -> Parameters:
        return {} if self.network.is_prompted else super().label_parameters()

    def suggest_parameters(self) -> Parameters:
        settings = self.fields.parameters()
        return {
            **as_parameters(self.images.tick_shown(self._canvas)),
            "EXTENT": in_view(self._canvas),
            "RESOLUTION": settings.get("RESOLUTION"),
            "SEED": settings["SEED"],
            "LOAD": False,
            "OUTPUT": str(fresh_path(default_parent(), tr("Where to label"), ".gpkg")),
        }

    def compare_parameters(self) -> Parameters:
        settings = self.fields.parameters()
        return {
            **as_parameters(self.images.ticked()),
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
        alone = self.network.chosen is not None
        self.method.setEnabled(not alone)
        self.fields.numbers["MINUTES"].setEnabled(alone or self.method.currentData() == "thorough")

    def _set_weights(self, folder: str) -> None:
        self.bar.weights = folder or None

    def _keep_apart(self) -> None:
        """An image is labelled or it is not, so the latest tick wins."""
        lists = [self.images, self.others]
        ticked, other = reversed(lists) if self.sender() is self.others else lists
        keys = {image.key for image in ticked.ticked()}
        for image in other.ticked():
            if image.key in keys:
                image.tick(False)
        title = tr("Other dates, with no labels ({count} ticked)")
        self.others_box.setTitle(title.format(count=len(self.others.ticked())))
