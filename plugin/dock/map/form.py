"""The Map tab's inputs, read as the parameters of coppice:map."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date
from pathlib import Path
from uuid import uuid4

from qgis.core import (
    QgsApplication,
    QgsMapLayerProxyModel,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsSettings,
)
from qgis.gui import QgsFileWidget, QgsMapCanvas, QgsMapLayerComboBox
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSpinBox,
    QWidget,
)

from ...paths import default_parent, fresh_folder
from ...processing.base import Parameters
from ...resources import SAMPLE_SERIES
from ...runtime.environment import PYTHON_SETTING
from ...sources.view import view_extent
from ...wording import tr
from ..fields import Fields
from ..image_list import ImageList, ProductButton, image_parameters
from ..widgets import Form, Note, column, folded, narrow, row, tooltip
from .balance import BalanceSlider, ScoreTarget
from .model import ModelBox, features_button
from .sample import load_sample

_YEARS_OFFERED = 15  # where the images' dates aren't known, as for a folder of many
OVERLAP, VIEW, POLYGONS = range(3)


class MapForm(QWidget):
    changed = pyqtSignal()  # something that bears on the model or the backend

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self._canvas = canvas
        algorithm = QgsApplication.processingRegistry().createAlgorithmById("coppice:map")
        self.fields = Fields(algorithm)
        self.images = ImageList()
        self.years = YearsBox()
        self.target = ScoreTarget(algorithm)
        self.balance = BalanceSlider(self.target)
        self.advice = Note(self)  # what to do next, or what is wrong with the images
        self.area = AreaBox(canvas)
        self.model = ModelBox()
        self.reason = Note(self)  # why this model
        self.card = Note(self)
        self.output = QgsFileWidget()
        self.output.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.output.lineEdit().setPlaceholderText(tr("Project folder, or Documents"))
        self.output.setToolTip(tr("Each run gets a new folder in this one."))

        main = Form()
        main.add(tr("Area"), self.area)
        main.add(tr("Model"), self.model)
        main.addRow(self.model.classes)
        main.addRow(self.reason)
        main.addRow(self.balance)
        self.fields.add_number(main, "MIN_AREA", 0.01, unset=tr("A few pixels"))
        main.add(tr("Save in"), self.output)
        card = Form()
        card.addRow(self.card)
        self.features_button = features_button()
        card.addRow(self.features_button)

        column(
            self,
            self.images,
            self._image_buttons(),
            self.years,
            self.advice,
            main,
            folded(tr("Model card"), card),
            folded(tr("Advanced"), self._advanced()),
        )

        self.images.changed.connect(self.changed)
        self.years.toggled.connect(self.changed)
        self.model.changed.connect(self.changed)
        self.fields.numbers["RESOLUTION"].valueChanged.connect(self.changed)
        for name in ("CLOUDS", "EVERY"):
            self.fields.choices[name].currentIndexChanged.connect(self.changed)

    def load_sample(self) -> None:
        self.images.tick_only(load_sample(self._canvas))

    def load_sample_series(self) -> None:
        """Its folder is one row of the list. The sample's images only show the place."""
        load_sample(self._canvas)
        self.images.tick_all(False)
        self.images.add_product(str(SAMPLE_SERIES))

    def parameters(self) -> Parameters:
        """For coppice:map. Raises a QgsProcessingException that says what is missing."""
        return {**self._settings(), **self.area.parameters(), **self._output_parameters()}

    def preview_parameters(self) -> Parameters:
        folder = Path(QgsProcessingUtils.tempFolder(), f"preview-{uuid4().hex}")
        return {**self._settings(), "EXTENT": view_extent(self._canvas), "OUTPUT": str(folder)}

    def _settings(self) -> Parameters:
        rows = self.images.ticked()
        if not rows:
            raise QgsProcessingException(tr("Tick at least one image, or click Load sample."))
        return {
            **image_parameters(rows),
            "MODEL": self.model.model(),
            **self.model.classes.parameters(),
            **self.years.parameters(),
            **self.balance.parameters(),
            **self.fields.parameters(),
        }

    def _output_parameters(self) -> Parameters:
        chosen = self.output.filePath().strip()
        # An absolute choice stands alone; a bare name goes under the default.
        folder = default_parent() / Path(chosen).expanduser()
        if not self.overwrite.isChecked():
            return {"OUTPUT": str(fresh_folder(folder))}
        if not chosen:
            raise QgsProcessingException(tr("Under Save in, choose the folder to replace."))
        return {"OUTPUT": str(folder), "OVERWRITE": True}

    def _image_buttons(self) -> QHBoxLayout:
        self.sample_button = QPushButton(tr("Load sample"))
        self.sample_button.clicked.connect(self.load_sample)
        self.series_button = QPushButton(tr("Sample series"))
        self.series_button.setToolTip(
            tooltip(
                tr("Three years of the sample's scenes, in all weathers, which date each felling")
            )
        )
        self.series_button.clicked.connect(self.load_sample_series)
        buttons = QHBoxLayout()
        buttons.addWidget(ProductButton(self.images))
        buttons.addWidget(self.sample_button)
        buttons.addWidget(self.series_button)
        return buttons

    def _advanced(self) -> Form:
        form = Form()
        form.add(tr("Aim for"), self.target)
        self.fields.add_number(form, "RESOLUTION", 0.1, unset=tr("From the image"))
        self.fields.add_choice(form, "EVERY")
        every = self.fields.choices["EVERY"]
        names = {"year": tr("year"), "month": tr("month"), "date": tr("date")}
        for value, name in names.items():
            every.setItemText(every.findData(value), name)
        self.fields.add_number(form, "GREEN_UP_YEARS", 1)
        self.fields.add_choice(form, "CLOUDS")
        self.fields.add_choice(form, "DEVICE")
        self.fields.add_number(form, "THREADS", 1, unset=tr("One a core"))
        self.python = QgsFileWidget()
        self.python.lineEdit().setPlaceholderText(tr("Coppice's own"))
        self.python.setFilePath(QgsSettings().value(PYTHON_SETTING, ""))
        self.python.fileChanged.connect(self._set_python)
        form.add(tr("Backend Python"), self.python)
        self.overwrite = QCheckBox(tr("Replace earlier results"))
        self.overwrite.setToolTip(
            tooltip(tr("Write straight into the folder under Save in, over any result there."))
        )
        form.addRow(self.overwrite)
        return form

    def _set_python(self, path: str) -> None:
        QgsSettings().setValue(PYTHON_SETTING, path.strip())
        self.changed.emit()


class AreaBox(QWidget):
    """The choice of area: the images' overlap, the map view or a polygon layer."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self._canvas = canvas
        self.choice = QComboBox()
        self.choice.addItems([tr("All the imagery"), tr("Map view"), tr("Polygon layer")])
        self.choice.setToolTip(tr("Only ground that all the dates cover is mapped."))
        self.layer = narrow(QgsMapLayerComboBox(), tr("Polygon layer"))
        self.layer.setFilters(QgsMapLayerProxyModel.Filter.PolygonLayer)
        self.selected = QCheckBox(tr("Selected features only"))
        column(self, self.choice, self.layer, self.selected)
        self.choice.currentIndexChanged.connect(self._show_layer)
        self._show_layer(OVERLAP)

    def parameters(self) -> Parameters:
        if self.choice.currentIndex() == VIEW:
            return {"EXTENT": view_extent(self._canvas)}
        if self.choice.currentIndex() == POLYGONS:
            layer = self.layer.currentLayer()
            if layer is None:
                raise QgsProcessingException(
                    tr("The project has no polygon layer. Add one, or choose another area.")
                )
            selected = self.selected.isChecked()
            return {"AREA": QgsProcessingFeatureSourceDefinition(layer.id(), selected)}
        return {}

    def _show_layer(self, choice: int) -> None:
        self.layer.setVisible(choice == POLYGONS)
        self.selected.setVisible(choice == POLYGONS)


class YearsBox(QWidget):
    """The range of years whose scenes are used, and reported by year."""

    toggled = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._is_set_by_user = False
        self.switch = QCheckBox(tr("Only the years"))
        self.setToolTip(
            tooltip(
                tr(
                    "Coppice uses every ticked scene of these years, wherever it is clear, and "
                    "reports by year. Each patch has its own dates."
                )
            )
        )
        self.first, self.last = QSpinBox(), QSpinBox()
        to = QLabel(tr("to"))
        self.first.setAccessibleName(tr("First year"))
        self.last.setAccessibleName(tr("Last year"))
        for box in (self.first, self.last):
            box.setRange(1900, 2200)
            box.valueChanged.connect(self._note_edit)
        for widget in (self.first, to, self.last):
            widget.setEnabled(False)
            self.switch.toggled.connect(widget.setEnabled)
        self.setLayout(row(self.switch, self.first, to, self.last))
        self.switch.toggled.connect(self.toggled)
        self.suggest([])

    def suggest(self, dates: Iterable[str]) -> None:
        """The span of the ticked images' dates, until the user sets a year."""
        if self._is_set_by_user:
            return
        years = [text[:4] for text in dates]
        if years and all(year.isdecimal() for year in years):
            span = min(map(int, years)), max(map(int, years))
        else:
            span = date.today().year - _YEARS_OFFERED, date.today().year
        for box, year in zip((self.first, self.last), span):
            box.setValue(year)
        self._is_set_by_user = False  # setValue signals as an edit does

    def parameters(self) -> Parameters:
        first, last = sorted((self.first.value(), self.last.value()))
        years = str(first) if first == last else f"{first}-{last}"
        return {"YEARS": years} if self.switch.isChecked() else {}

    def _note_edit(self) -> None:
        self._is_set_by_user = True
