"""The panel and the PDF in a mock language, with a German locale's decimal commas."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from qgis.core import (
    QgsLayoutItemLabel,
    QgsLayoutItemScaleBar,
    QgsProcessingContext,
    QgsProcessingException,
    QgsSettings,
)
from qgis.PyQt.QtCore import QLocale
from qgis.PyQt.QtWidgets import QAbstractButton, QGroupBox, QLabel, QTabBar, QWidget

from coppice.backend.contract.messages import Message
from coppice.backend.contract.messages.catalogues import nearest
from coppice.plugin.layout.fonts import Font
from coppice.plugin.wording import hectares, language, say, tr

TOOLS = Path(__file__).resolve().parents[2] / ".env/tools/bin/python"
MARKED = re.compile("«[^«»]*»")


@pytest.fixture(scope="module")
def catalogues(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("i18n"))
    environment = {"COPPICE_I18N": folder, "PYTHONPATH": str(TOOLS.parents[2] / "path")}
    subprocess.run([TOOLS, "-m", "coppice.tools.strings", "--pseudo"], env=environment, check=True)
    return folder


@pytest.fixture
def choose(plugin):
    """As in QGIS's options, and a restart."""
    usual = QLocale()

    def restart(numbers):
        QLocale.setDefault(numbers)
        language.cache_clear()
        plugin.provider.refreshAlgorithms()

    def choose(locale, numbers="de_DE", is_chosen=True):
        QgsSettings().setValue("locale/userLocale", locale)
        QgsSettings().setValue("locale/overrideFlag", is_chosen)
        restart(QLocale(numbers))

    yield choose
    QgsSettings().remove("locale")
    restart(usual)


@pytest.fixture
def mock(catalogues, choose, monkeypatch):
    monkeypatch.setenv("COPPICE_I18N", catalogues)
    choose("qps")


def unmarked(texts):
    """The words that were not translated."""
    text = re.sub("<[^<>]*>", "", "\n".join(texts))
    while MARKED.search(text):
        text = MARKED.sub("", text)
    return set(re.findall("[A-Za-z]{2,}", text))


def texts_of(widget):
    """Those in QGIS's own widgets are for QGIS to translate."""
    if isinstance(widget, (QLabel, QAbstractButton)):
        yield widget.text()
    elif isinstance(widget, QGroupBox):
        yield widget.title()
    elif isinstance(widget, QTabBar):
        yield from map(widget.tabText, range(widget.count()))
    if not re.match("Qgs(?!Collapsible|Scroll|Dock)", widget.metaObject().className()):
        for child in widget.children():
            yield from texts_of(child) if isinstance(child, QWidget) else ()


def test_the_language_and_the_numbers_are_those_of_qgis(choose):
    for locale, code in (("zh-Hans", "zh_Hans"), ("es_MX", "es"), ("pt", "pt_BR"), ("de", "en")):
        choose(locale)
        assert language().code == code
    assert tr("{0:g} to {1:g} m").format(0.5, 2) == "0,5 to 2 m"
    choose("es", "es_MX")
    assert "1.5" in say(Message("aligned", {"name": "a", "pixels": 1.5, "metres": 15}))
    QgsSettings().setValue("locale/globalLocale", "pt_BR")
    choose("en_US", "en_US")
    assert hectares(1234.5) == "1234,50"
    choose("es", is_chosen=False)
    assert language().code == (nearest(QLocale.system().name()) or "en")


def test_a_number_as_text_is_read_with_its_comma_or_refused(plugin):
    read, context = plugin.provider.algorithm("map").parameterAsDouble, QgsProcessingContext()
    assert read({"MIN_AREA": "0,5"}, "MIN_AREA", context) == 0.5
    with pytest.raises(QgsProcessingException, match="1,500"):
        read({"MIN_AREA": "1,500"}, "MIN_AREA", context)


def test_the_toolbox_is_translated(mock, plugin):
    for algorithm in plugin.provider.algorithms():
        texts = [algorithm.displayName(), algorithm.shortHelpString()]
        texts += [p.description() for p in algorithm.outputDefinitions()]
        texts += [t for p in algorithm.parameterDefinitions() for t in (p.description(), p.help())]
        assert not unmarked(texts) - {"HTML"}, algorithm.id()


def test_from_the_sample_to_the_report(mock, dock, tab, finish, wait, qtbot, project):
    tab.form.sample_button.click()
    area = tab.form.fields.numbers["MIN_AREA"]
    area.selectAll()
    qtbot.keyClicks(area, "0,05\t")
    tab.run_button.click()
    finish()
    folder = tab.totals.folder
    assert json.loads((folder / "summary.json").read_bytes())["job"]["min_area"] == 0.05
    assert "«Cléáríng»" in (folder / "hectares_by_year.svg").read_text("utf-8")

    dock.tabs.setCurrentWidget(dock.review_tab)
    qtbot.keyClick(dock.review_tab.patches, "R")
    dock.tabs.setCurrentWidget(report := dock.report_tab)
    (stands,) = (layer for layer in project.mapLayers().values() if "stands" in layer.source())
    report.form.stands.choice.setLayer(stands)
    for button in (report.stands_button, report.run_button):
        button.click()
        wait(report)
        assert not report.runner.status.text()
    (layout,) = project.layoutManager().printLayouts()
    items = layout.items()
    printed = [item.currentText() for item in items if isinstance(item, QgsLayoutItemLabel)]
    assert any(re.search(r"«Cléáríng»: \d+,\d\d há", text) for text in printed)
    (bar,) = (item for item in items if isinstance(item, QgsLayoutItemScaleBar))
    assert bar.unitLabel() == "«m»" and bar.unitsPerSegment() == pytest.approx(100, 0.01)
    assert unmarked(texts_of(dock)) <= unmarked(["satellite", "GPL-3.0-or-later"])
    assert not unmarked(layer.name() for layer in project.mapLayers().values())


def test_chinese_breaks_between_characters_and_never_before_a_stop(qgis_app):
    text, font = "面积为 12.50 公顷\uff0c其中\uff08一部分\uff09未经核查。" * 8, Font(10)
    for width in range(20, 40, 3):
        lines = font.wrap(text, width)
        assert "".join(lines).replace("\n", "") == text
        assert all(font.width(line.rstrip()) <= width + 1e-6 for line in lines)
        assert not any(re.search("^[\uff0c\uff09。]|\uff08$|12\\.?5?$", line) for line in lines)
