"""The account of vegetation: from the first date to the last, and period by period."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from ..contract.messages.language import say
from ..contract.results.account import ADJUSTMENTS, line_names, lines
from ..contract.results.analysis import Statement, Statements
from ..contract.results.report import Block, Section
from .context import ReportContext
from .document import headings, paragraph, period, section, table


def account(context: ReportContext) -> Iterator[Section]:
    statements = context.totals.statements
    if statements and statements.whole.assessed:
        blocks = [*_tables(context, statements), paragraph(account_key(statements), "small")]
        yield section(say("account"), blocks)


def _tables(context: ReportContext, statements: Statements) -> Iterator[Block]:
    """The whole span as lines that add up, and in a series a row for each period."""
    whole, names = statements.whole, line_names(statements)
    rows = [
        [say(f"account_{line.name}"), context.format_area(line.hectares)]
        for line in lines(whole, names)
    ]
    yield table([period(whole.dates), *headings("hectares")], rows, range(1, 2), total=True)
    assessed, green_up = context.format_areas([whole.assessed, whole.green_up])
    sentences = [say("account_assessed", hectares=assessed)]
    if whole.green_up:
        sentences.append(say("account_green_up", hectares=green_up))
    yield paragraph(" ".join(sentences))
    if len(statements.periods) > 1:
        header = headings("period", *(f"account_{name}" for name in names), "not_assessed")
        rows = [_period_row(context, statement, names) for statement in statements.periods]
        yield table(header, rows, range(1, len(header)))


def account_key(statements: Statements) -> str:
    sentences = [say("report_account_rounded")]
    if set(line_names(statements)) & set(ADJUSTMENTS):
        sentences.append(say("account_adjusted"))
    if any(statement.assessed < statements.whole.assessed for statement in statements.periods):
        sentences.append(say("report_account_gaps"))
    return " ".join(sentences)


def _period_row(context: ReportContext, statement: Statement, names: Sequence[str]) -> list[str]:
    """The headings have the signs."""
    areas = [getattr(statement, name) for name in names]
    cells = context.format_areas(area if area or statement.assessed else math.nan for area in areas)
    return [period(statement.dates), *cells, context.format_area(statement.not_assessed)]
