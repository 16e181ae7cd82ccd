"""The report's fonts, and how much room text takes in them. Lengths are in millimetres."""

from __future__ import annotations

import re
from collections.abc import Iterator

from qgis.core import QgsTextFormat
from qgis.PyQt.QtGui import QColor, QFont, QFontInfo, QFontMetricsF

from ..wording import language

INK, GREY, GREEN = "#1c1c1c", "#444444", "#2f5d3a"
_MEASURED_AT = 100  # pixels: large, so that hinting changes nothing
_MM_PER_POINT = 25.4 / 72
_WIDTH_ALLOWANCE = 1.02  # QGIS measures a little differently, and must not need another line
# Left to itself, Qt may take a Korean or Japanese font, which draws some characters wrongly.
_CHINESE_FAMILIES = "Microsoft YaHei", "微软雅黑", "PingFang SC", "苹方-简", "Noto Sans CJK SC"
# Chinese has no spaces. A line may break between any two characters, except after an opening
# bracket, or before a closing one or other punctuation.
_OPENS = "\u201c\u300a\uff08"
_CLOSES = "\u201d\u3001\u3002\u300b\uff09\uff0c\uff1a\uff1b\uff01\uff1f"
_HAN = "\u3400-\u9fff"
_CHINESE_WORD = re.compile(
    f"[{_OPENS}]*(?:[{_HAN}]|[^ {_HAN}{_OPENS}{_CLOSES}]+)[{_CLOSES}]* *|[^ ] *| +"
)


class Font:
    """A text format for layout items, which can also measure and wrap text."""

    def __init__(
        self, points: float, bold: bool = False, colour: str = INK, fixed: bool = False
    ) -> None:
        wanted = QFont("Consolas" if fixed else _family())
        wanted.setStyleHint(QFont.StyleHint.Monospace if fixed else QFont.StyleHint.SansSerif)
        font = QFont(QFontInfo(wanted).family())  # QGIS warns of one that is not installed
        font.setBold(bold)
        font.setPixelSize(_MEASURED_AT)
        self._metrics: QFontMetricsF = QFontMetricsF(font)  # unannotated, it crashes the Qt6 check
        self._scale = points * _MM_PER_POINT / _MEASURED_AT
        self.line_height = max(self._metrics.lineSpacing(), self._metrics.height()) * self._scale
        font.setPointSizeF(points)
        self.format = QgsTextFormat.fromQFont(font)
        self.format.setColor(QColor(colour))

    def width(self, text: str) -> float:
        return self._metrics.horizontalAdvance(text) * self._scale * _WIDTH_ALLOWANCE

    def wrap(self, text: str, width: float) -> list[str]:
        """Lines that fit. Each ends in a space if QGIS would wrap it there too, or in "\\n"."""
        lines = []
        for paragraph in text.expandtabs(4).splitlines() or [""]:
            line = ""
            for word in self._words(paragraph, width):
                if line and not self._fits(line + word, width):
                    lines.append(line if line.endswith(" ") else line + "\n")
                    line = ""
                line += word
            lines.append(line + "\n")
        return lines

    def _fits(self, text: str, width: float) -> bool:
        return self.width(text.rstrip()) <= width + 1e-6

    def _words(self, text: str, width: float) -> Iterator[str]:
        """A word that is too long, such as a path, comes letter by letter, or it would overflow."""
        for word in words_of(text):
            if self._fits(word, width):
                yield word
            else:
                yield from word


class Fonts:
    """The report's styles. A paragraph's `style` names one of them."""

    def __init__(self) -> None:
        self.title = Font(20, bold=True)
        self.heading = Font(13, bold=True, colour=GREEN)
        self.plain = Font(10)
        self.strong = Font(11, bold=True)
        self.small = Font(9, colour=GREY)
        self.code = Font(8, fixed=True)
        self.cell = Font(8.5)
        self.strong_cell = Font(8.5, bold=True)


def words_of(text: str) -> list[str]:
    """The pieces that a line may break between, each with the spaces after it."""
    if re.search(f"[{_HAN}]", text):
        return _CHINESE_WORD.findall(text)
    return re.findall("[^ ]+ *| +", text)


def _family() -> str:
    if language().code.startswith("zh"):
        for name in _CHINESE_FAMILIES:
            if QFontInfo(QFont(name)).family() == name:  # it is installed
                return name
    return "Arial"
