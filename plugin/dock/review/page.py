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

_SHORTCUT_MODIFIERS = (
    Qt.KeyboardModifier.ControlModifier
    | Qt.KeyboardModifier.AltModifier
    | Qt.KeyboardModifier.MetaModifier
)


class ReviewPage(QWidget):
    def __init__(self, reviewer: QLineEdit) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(tr("Review. Each button names its key."))
        self._reviewer = reviewer
        self._buttons_by_key: dict[int, QPushButton] = {}
        self.viewer = Viewer()
        self.heading = Note(self)
        self.status = Note(self)
        self.undo_button = self.button(tr("Undo"), "U", self.undo)

    def enter(self) -> None:
        """Called as the page comes into sight. Until then it asks the backend nothing."""
        raise NotImplementedError

    def leave(self) -> None:
        """Stops its requests, and takes its marks off the main map."""
        raise NotImplementedError

    def undo(self) -> None:
        raise NotImplementedError

    def reviewer(self) -> str:
        return self._reviewer.text().strip()

    def button(self, text: str, key: str, action: Callable[[], None]) -> QPushButton:
        """A button that `key` presses too, while the page has the focus."""
        button = QPushButton(f"{text} ({key})")
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        # So that even_row() gives it more than an even share if its text needs that.
        button.setMinimumWidth(button.fontMetrics().horizontalAdvance(f"{button.text()}00"))
        button.clicked.connect(partial(self.attempt, action))
        self._buttons_by_key[ord(key)] = button
        return button

    def choice(self, name: str) -> QComboBox:
        """A combo box that gives the focus back, or it would take the next keys as a search."""
        box = narrow(QComboBox(), name)
        box.activated.connect(self.take_keys)
        return box

    def take_keys(self, *_: object) -> None:
        self.setFocus()

    def attempt(self, action: Callable[[], None], *_: object) -> None:
        """Runs the action, and shows its refusal. A signal's own arguments are ignored."""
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
        button = self._button_for(event)
        if button is None:
            super().keyPressEvent(event)
        elif not event.isAutoRepeat():  # a held key would judge patches that nobody saw
            button.click()

    def _button_for(self, event: QKeyEvent) -> QPushButton | None:
        if isinstance(self.focusWidget(), (QLineEdit, QComboBox, QAbstractSpinBox)):
            return None
        if event.matches(QKeySequence.StandardKey.Undo):
            return self.undo_button
        if event.modifiers() & _SHORTCUT_MODIFIERS:
            return None
        button = self._buttons_by_key.get(event.key())
        return button if button is not None and button.isVisible() else None


def even_row(*widgets: QWidget) -> QHBoxLayout:
    """Side by side, at equal widths."""
    layout = QHBoxLayout()
    layout.setSpacing(3)
    for widget in widgets:
        widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        layout.addWidget(widget, 1)
    return layout
