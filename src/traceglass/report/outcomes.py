"""What `check` found: as a terminal's table, as Markdown, as JUnit XML, and as plain data."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

from traceglass.model.text import printable
from traceglass.model.times import format_duration
from traceglass.report import markdown
from traceglass.report.plain_table import print_table, print_text

if TYPE_CHECKING:
    from traceglass.analysis.budgets.checking import Outcome

_WORDS = {
    "breached": "BREACHED",
    "missing": "MISSING",
    "lost_data": "LOST DATA",
    "skipped": "skipped",
    "passed": "passed",
}
_MOST_MARKDOWN_ROWS = 200  # a comment on a pull request holds 64 KB


def _amount(value: float | None, unit: str, *, exact: bool = False) -> str:
    if value is None:
        return "-"
    if unit == "ns" and not exact:
        return format_duration(value)
    is_whole = value == round(value) or (abs(value) >= 1000 and not exact)
    return f"{value:{',.0f' if is_whole else ',' if exact else '.4g'}} {unit}".strip()


def _limits(outcome: Outcome) -> str:
    rule, words = outcome.rule, []
    for key, limit in rule.limits.items():
        if key in ("max", "min"):
            words.append(f"{'≤' if key == 'max' else '≥'} {_amount(limit, rule.unit)}")
        else:
            sign = "≤ {} + {:g}%" if key == "max_growth" else "≥ {} - {:g}%"
            known = outcome.baseline is not None
            words.append(
                sign.format(
                    _amount(outcome.baseline, rule.unit) if known else "baseline", 100 * limit
                )
            )
    return ", ".join(words)


def _breach(outcome: Outcome, key: str) -> str:
    rule, limit = outcome.rule, outcome.rule.limits[key]
    other = limit if key in ("max", "min") else outcome.baseline
    look_alike = _amount(outcome.value, rule.unit) == _amount(other, rule.unit)
    value, against = (_amount(each, rule.unit, exact=look_alike) for each in (outcome.value, other))
    said = f"The {'self figure' if rule.figure == 'self' else rule.figure or 'figure'} is {value},"
    if key in ("max", "min"):
        return f"{said} {'above' if key == 'max' else 'below'} the limit of {against}"
    by = "" if outcome.change is None else f"{100 * abs(outcome.change):,.2f}% "
    way = "above" if key == "max_growth" else "below"
    return f"{said} {by}{way} the baseline of {against}; {100 * limit:g}% is allowed"


def reasons(outcome: Outcome) -> list[str]:
    found = [_breach(outcome, key) for key in outcome.breached]
    if outcome.stall:
        what = "frame began" if outcome.rule.kind == "frames" else "buffer came"
        found.append(
            f"No {what} in the last {format_duration(outcome.stall)}, which counts. "
            "If that is no hang, give the rule an `end`"
        )
    if outcome.why_missing:
        found.append(outcome.why_missing)
    found += [f"{message} ({code})" for code, message in outcome.lost.items()]
    if outcome.status == "lost_data":
        codes = ", ".join(f'"{code}"' for code in outcome.lost)
        found.append(f"To accept that, give the rule allow_lost_data = [{codes}]")
    return [each if each.endswith((".", "?")) else f"{each}." for each in found]


def _titles(outcomes: Sequence[Outcome]) -> list[str]:
    """No two are alike, since CI systems keep a test's history by its name."""
    seen: Counter[str] = Counter()
    titles = []
    for each in outcomes:
        is_implied = not each.subject or each.subject == each.rule.subject
        title = each.rule.name + ("" if is_implied else f": {each.subject}")
        seen[title] += 1
        titles.append(title + (f" ({seen[title]})" if seen[title] > 1 else ""))
    return titles


def _verdict(outcomes: Sequence[Outcome]) -> str:
    counts: Counter[str] = Counter(each.status for each in outcomes)
    listed = ", ".join(f"{counts[s]:,} {word.lower()}" for s, word in _WORDS.items() if s in counts)
    return f"{'Failed' if any(each.has_failed for each in outcomes) else 'Passed'}: {listed}"


def _cells(outcome: Outcome) -> list[str]:
    return [_WORDS[outcome.status], _amount(outcome.value, outcome.rule.unit), _limits(outcome)]


def print_outcomes(outcomes: Sequence[Outcome]) -> None:
    titled = list(zip(outcomes, _titles(outcomes), strict=True))
    print_table(("result", "value", "limit", "rule"), [[*_cells(o), title] for o, title in titled])
    for outcome, title in titled:
        if outcome.status != "passed":
            print()
            print_text(f"{title} ({outcome.rule.place})")
            for reason in reasons(outcome):
                print_text(f"  {reason}")
    print(f"\n{_verdict(outcomes)}.")


def outcomes_markdown(outcomes: Sequence[Outcome], budget: str) -> str:
    titled = sorted(
        zip(outcomes, _titles(outcomes), strict=True), key=lambda t: not t[0].has_failed
    )
    rows = []
    for outcome, title in titled[:_MOST_MARKDOWN_ROWS]:
        word, value, limits = _cells(outcome)
        result = f"**{word.lower()}**" if outcome.has_failed else word
        why = " ".join(map(markdown.prose, reasons(outcome)))
        rows.append([result, markdown.code(title), value, limits, why])
    blocks = [
        f"### {markdown.code(budget)}",
        f"{_verdict(outcomes)}.",
        markdown.table(("Result", "Rule", "Value", "Limit", "Why"), "llrrl", rows),
    ]
    if left := len(titled) - len(rows):
        blocks.append(f"Not shown: {left:,} more.")
    return "\n\n".join(blocks) + "\n"


def _xml_text(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))


def outcomes_junit(outcomes: Sequence[Outcome], budget: str) -> str:
    counts = {
        "tests": str(len(outcomes)),
        "failures": str(sum(each.has_failed for each in outcomes)),
        "errors": "0",
        "skipped": str(sum(each.status == "skipped" for each in outcomes)),
        "time": "0",
    }
    root = ElementTree.Element("testsuites", counts, name="traceglass check")
    suite = ElementTree.SubElement(root, "testsuite", counts, name=_xml_text(budget))
    for outcome, title in zip(outcomes, _titles(outcomes), strict=True):
        names = {"classname": _xml_text(budget), "name": _xml_text(title), "time": "0"}
        case = ElementTree.SubElement(suite, "testcase", names)
        why = [_xml_text(each) for each in reasons(outcome)]
        if outcome.has_failed:
            failure = ElementTree.SubElement(case, "failure", type=outcome.status, message=why[0])
            failure.text = "\n".join([*why, _xml_text(outcome.rule.place)])
        elif outcome.status == "skipped":
            ElementTree.SubElement(case, "skipped", message=why[0])
        _, value, limits = _cells(outcome)
        ElementTree.SubElement(case, "system-out").text = f"{value} (limit: {limits})"
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def outcome_row(outcome: Outcome) -> dict[str, Any]:
    rule = outcome.rule
    return {
        "rule": rule.name,
        "kind": rule.kind,
        "subject": outcome.subject,
        "figure": rule.figure,
        "status": outcome.status,
        "value": outcome.value,
        "unit": rule.unit or None,
        "baseline": outcome.baseline,
        "change": outcome.change,
        "limits": rule.limits,
        "lost": list(outcome.lost),
        "message": " ".join(reasons(outcome)) or None,
    }
