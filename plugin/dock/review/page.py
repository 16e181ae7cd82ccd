"""What the tab's two pages share: a viewer, and buttons that each have a key."""

from __future__ import annotations

from functools import partial
from typing import Callable

from qgis.core import QgsProcessingException
from qgis.PyQt.QtCore import QEvent, Qt
from qgis.PyQt.QtGui import QKeyEvent, QKeySequence
from qgis.PyQt.QtWidgets import (
    QAbstractSpinBox,
    QComboBox,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QWidget,
)

from ...wording import tr
from ..widgets import Note, narrow
from .viewer import Viewer


class Page(QWidget):
    def __init__(self, reviewer: QLineEdit) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(tr("Review. Each button names its key."))
        self._reviewer = reviewer
        self._keys: dict[int, QPushButton] = {}
        self.viewer = Viewer()
        self.heading, self.status = Note(self), Note(self)
        self.undo_button = self.button(tr("Undo"), "U", self.undo)

    def undo(self) -> None:
        raise NotImplementedError

    def reviewer(self) -> str:
        return self._reviewer.text().strip()

    def button(self, text: str, key: str, action: Callable[[], None]) -> QPushButton:
        button = QPushButton(f"{text} ({key})")
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        # evenly() gives it more than its share if its words need that.
        button.setMinimumWidth(button.fontMetrics().horizontalAdvance(f"{button.text()}00"))
        button.clicked.connect(partial(self.attempt, action))
        self._keys[ord(key)] = button
        return button

    def choice(self, name: str) -> QComboBox:
        """A list that hands the keys back, which it would otherwise take for a search."""
        box = narrow(QComboBox(), name)
        box.activated.connect(self.take_keys)
        return box

    def take_keys(self, *_: object) -> None:
        self.setFocus()

    def attempt(self, action: Callable[[], None], *_: object) -> None:
        self.status.say("")
        try:
            action()
        except QgsProcessingException as error:
            self.status.say(str(error), problem=True)
        if self.isVisible():
            self.take_keys()

    def event(self, event: QEvent) -> bool:
        # QGIS has one-key shortcuts of its own, such as S for snapping.
        if event.type() == QEvent.Type.ShortcutOverride and self._button_for(event):
            event.accept()
            return True
        return bool(super().event(event))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (button := self._button_for(event)) is None:
            super().keyPressEvent(event)
        elif not event.isAutoRepeat():  # a held key would judge ground that nobody saw
            button.click()

    def _button_for(self, event: QKeyEvent) -> QPushButton | None:
        if isinstance(self.focusWidget(), (QLineEdit, QComboBox, QAbstractSpinBox)):
            return None
        if event.matches(QKeySequence.StandardKey.Undo):
            return self.undo_button
        keys = Qt.KeyboardModifier
        if event.modifiers() & (keys.ControlModifier | keys.AltModifier | keys.MetaModifier):
            return None
        button = self._keys.get(event.key())
        return button if button is not None and button.isVisible() else None


def evenly(*widgets: QWidget) -> QHBoxLayout:
    layout = QHBoxLayout()
    layout.setSpacing(3)
    for widget in widgets:
        widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        layout.addWidget(widget, 1)
    return layout
