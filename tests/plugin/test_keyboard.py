"""The dock with no mouse, and with a screen reader."""

import pytest
from qgis.gui import QgsFileWidget
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QAbstractButton, QApplication, QLineEdit

from coppice.plugin.dock.image_list import DATE
from coppice.plugin.dock.widgets import stops

KEY, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def press(dock, qtbot):
    dock.activateWindow()
    qtbot.waitUntil(dock.isActiveWindow)

    def press(key, modifier=Qt.KeyboardModifier.NoModifier):
        qtbot.keyClick(QApplication.focusWidget(), key, modifier)
        return QApplication.focusWidget()

    return press


def test_tab_goes_down_the_page_and_space_unfolds(dock, tab, press):
    form = tab.form
    dock.tabs.setFocus()
    reached = [press(KEY.Key_Tab)]
    while reached[-1] is not tab.run_button and len(reached) < 40:
        reached.append(press(KEY.Key_Tab))
    wanted = [form.images, form.sample_button, form.area.choice, form.model.choice]
    wanted += [form.balance.slider, tab.preview_button, tab.run_button]
    assert [widget for widget in reached if widget in wanted] == wanted

    next(widget for widget in reached if widget.accessibleName() == "Advanced").setFocus()
    press(KEY.Key_Space)
    assert press(KEY.Key_Tab) is form.target.choice


def test_a_date_can_be_typed(tab, pair, press, qtbot):
    images = tab.form.images
    images.setFocus()
    images.setCurrentItem(images.rows()[0])
    press(KEY.Key_Space)
    editor = press(KEY.Key_Right)
    assert isinstance(editor, QLineEdit)
    editor.setText("2001")
    press(KEY.Key_Return)
    qtbot.waitUntil(lambda: [row.typed[DATE] for row in images.ticked()] == ["2001"])


def test_the_focus_stays_in_the_panel_through_a_run(dock, tab, pair, press, finish):
    tab.form.images.tick_only(pair[:1])
    tab.form.images.setFocus()
    assert press(KEY.Key_Return, CONTROL) is tab.runner.cancel_button
    finish()
    assert tab.totals.isVisible()
    assert tab.run_button.hasFocus()
    press(KEY.Key_PageUp, CONTROL)
    assert dock.tabs.currentWidget() is dock.train_tab


def test_every_control_has_a_name(dock):
    def name(widget):
        return widget.accessibleName() or (isinstance(widget, QAbstractButton) and widget.text())

    tabs = map(dock.tabs.widget, range(dock.tabs.count()))
    unnamed = [widget for tab in tabs for widget in stops(tab) if not name(widget)]
    # QGIS's file widget has a button for links, which it never shows here.
    assert [w for w in unnamed if not (w.isHidden() and type(w.parent()) is QgsFileWidget)] == []
