"""Messages, pages and numbers in other languages, and the check on the catalogues."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import asdict, replace
from pathlib import Path
from typing import get_args

import pytest
from result_support import finish
from support import ROOT, SAMPLE

from coppice.backend.analysis.estimation.estimate import _named
from coppice.backend.cli import main
from coppice.backend.contract.jobs import CATALOGUE, EvaluateJob, Forest, Job, ReportJob, Stands
from coppice.backend.contract.messages import Message
from coppice.backend.contract.messages.catalogues import nearest
from coppice.backend.contract.messages.language import Language
from coppice.backend.contract.messages.phrases import CONTEXTS
from coppice.backend.contract.options import options_of

MARKED = re.compile("«[^«»]*»")


def tools(folder, *arguments):
    environment = {**os.environ, "COPPICE_I18N": str(folder)}
    command = [ROOT / ".env/tools/bin/python", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")


def strings(folder, *arguments):
    return tools(folder, "-m", "coppice.tools.strings", *arguments)


@pytest.fixture(scope="module")
def catalogues(tmp_path_factory):
    folder = tmp_path_factory.mktemp("i18n")
    assert strings(folder, "--pseudo").returncode == 0
    return folder


@pytest.fixture
def mock(catalogues, monkeypatch):
    monkeypatch.setenv("COPPICE_I18N", str(catalogues))
    return Language("qps")


def unmarked(text):
    """The words that were not translated."""
    while MARKED.search(text):
        text = MARKED.sub("", text)
    return set(re.findall("[A-Za-z]{2,}", text))


def shown(part):
    if isinstance(part, str):
        yield part
    elif isinstance(part, list):
        yield from (text for item in part for text in shown(item))
    elif isinstance(part, dict) and part.get("style") != "code":
        unseen = ("type", "style", "file", "crs", "colour")
        yield from shown([value for key, value in part.items() if key not in unseen])


@pytest.mark.parametrize(
    ("locales", "code"),
    [
        ("zh zh_CN zh-Hans zh_Hans_HK", "zh_Hans"),
        ("es es_MX es-419 es_ES.UTF-8", "es"),
        ("pt pt_BR pt-br pt_PT", "pt_BR"),
        ("en en_GB", "en"),
        ("zh_TW zh-Hant de C ../es", None),
    ],
)
def test_a_locale_finds_its_language(locales, code):
    assert {nearest(locale) for locale in locales.split()} == {code}


def test_only_numbers_take_the_decimal_mark(mock):
    text = mock.say("aligned", {"name": "2018.07.tif", "pixels": 1.5, "metres": 15.0})
    assert text.startswith("«2018.07.tif láy 1,5 píxéls (15,0 m)")
    assert mock.format("{:,.2f}", 1234.5) == "1\N{NO-BREAK SPACE}234,50"
    assert Language("qps", ".").format("{:,.2f}", 1234.5) == "1,234.50"


def test_arguments_that_are_words_are_translated_too(mock):
    args = {"model": "Random forest", "reason": asdict(Message("compare_died"))}
    assert "««Rándóm fórést» wás" in mock.say("compare_skipped", args)
    assert "«Thé módél stóppéd" in mock.say("compare_skipped", args)
    assert "class 1 (Clearing)" in str(
        Message("few_points", {"value": _named(1, "clearing"), "count": 3, "few": 20})
    )
    assert "Random forest was not measured. The model" in str(Message("compare_skipped", args))


def test_what_is_stored_in_english_is_known(mock):
    titles = [e.title for e in CATALOGUE.values() if re.search(" [a-z]{2}", e.title)]
    assert [title for title in titles if title not in CONTEXTS] == []
    fields = [field for job in get_args(Job) for field in options_of(job).values()]
    terms = [field.term for field in fields if field.option.limits]
    assert terms and not unmarked(" ".join(map(mock.stored, terms)))
    assert [text for text in titles + terms if Language().stored(text) != text] == []
    assert mock.stored("My own {words}") == "My own {words}"


def test_a_report_has_no_english_but_names(mock, three_gaps, tmp_path):
    stands, out = Stands(str(SAMPLE / "stands.geojson")), tmp_path / "r.html"
    job = ReportJob(str(three_gaps), str(out), stands=stands, sheets=True, language="qps")
    content = finish(replace(job, forest=Forest(min_area=0.5)))["content"]
    text = "\n".join(shown(content))
    stored = Path(three_gaps, "summary.json").read_text() + (SAMPLE / "stands.geojson").read_text()
    assert unmarked(text) <= unmarked(stored) | {"EPSG"}
    assert not unmarked(text) & {"the", "and", "of", "to", "in", "ha", "clearing", "Forest"}
    assert "3,50 há" in text and "0,5 há" in text
    assert '<html lang="qps">' in out.read_text("utf-8")
    assert "--language qps" in json.dumps(content)


def test_a_curve_has_commas_in_its_words_alone(mock, pair_result, tmp_path):
    mask = str(pair_result / "clearing_2018-07-01_2019-07-01.tif")
    curve, page = tmp_path / "c.svg", tmp_path / "p.html"
    finish(EvaluateJob(mask, mask, curve=str(curve), page=str(page), language="qps"))
    drawing = curve.read_text("utf-8")
    assert ">0,2<" in drawing and ">«Récáll»<" in drawing
    assert not re.search(r' (x|y|cx|cy|width|height)="[^"]*,', drawing)
    assert ">1,000<" in page.read_text("utf-8") and ">1.000<" not in page.read_text("utf-8")


def test_the_command_speaks_as_asked_and_stores_english(mock, tmp_path, capsys):
    images = [str(SAMPLE / f"{year}-07-01.tif") for year in (2017, 2018, 2019)]
    command = ["map", *images, "--out", str(tmp_path), "--min-area", "0,5"]
    assert main([*command, "--language", "qps"]) == 0
    said, summary = capsys.readouterr(), (tmp_path / "summary.json").read_text("utf-8")
    assert "«Résúlts" in said.out and "«Módél" in said.err
    assert json.loads(summary)["job"]["min_area"] == 0.5
    assert "qps" not in summary and "\\u00ab" not in summary
    assert "«Cléáríng»" in (tmp_path / "hectares_by_year.svg").read_text("utf-8")
    for more, words in (
        ([], "already holds results"),
        (["--language", "qps", "--alpha", "0,01"], "«álphá» cánnót bé 0,01"),
        (["--language", "xx"], "Choose one of: en, qps"),
        (["--min-area", "1,500"], "1,500"),
    ):
        assert main([*command, *more]) == 2
        assert words in capsys.readouterr().err


def test_the_check_names_each_fault(catalogues, tmp_path):
    shutil.copytree(catalogues, tmp_path, dirs_exist_ok=True)
    assert strings(tmp_path, "--check").returncode == 0
    text = (tmp_path / "qps.po").read_text("utf-8")
    for old, new in (
        ('"«Fórést súrvéy répórt»"', '""'),
        ('msgid "Signature"', 'msgid "Gone"'),
        ("cóvér óf át léást {value:g}", "cóvér óf át léást {value}"),
        ("(*.onnx)»", "»"),
        ("métrés (--radius)", "métrés(--radius)"),
    ):
        assert old in text
        text = text.replace(old, new, 1)
    (tmp_path / "qps.po").write_text(text, "utf-8")
    checked = strings(tmp_path, "--check")
    assert checked.returncode == 1
    for fault in ("missing: 'Forest", "stale: 'Gone", "{value:g}", "filters", "brackets", "qps.mo"):
        assert fault in checked.stdout


def test_tr_takes_only_literals(tmp_path):
    (tmp_path / "bad.py").write_text('tr("Fine")\ntr(f"Not {fine}")\n')
    code = "import pathlib, sys, coppice.tools.strings.english as e; e.strings(pathlib.Path(sys.argv[1]))"  # noqa: E501
    assert "bad.py:2: tr takes a literal" in tools(tmp_path, "-c", code, tmp_path).stderr


@pytest.mark.parametrize(("code", "figure"), [("es", "3,5"), ("pt_BR", "3,5"), ("zh_Hans", "3.5")])
def test_each_real_language_has_its_words_and_its_decimal_mark(code, figure):
    text = Language(code).say("report_rule_min_width", {"value": 3.5})
    assert figure in text and "wide" not in text
