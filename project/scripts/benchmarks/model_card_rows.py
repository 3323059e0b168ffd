"""The rows of the model card's tables, from `results/bundled.json`."""

from collections.abc import Callable, Mapping
from typing import Any

from ..results import read_results
from .table_rows import Rows, get_title

ACCURACY_TITLES = {
    "cross_domain": "**Cross-domain target F1**",
    "laptop14_xml": "… SemEval-2014 laptops",
    "rest14_xml": "… SemEval-2014 restaurants",
    "dmaste_book": "… DMASTE books",
    "dmaste_pet": "… DMASTE pets",
    "real_targets": "Target F1, real reviews",
    "real_opinions": "Opinion F1, real reviews",
    "opinions": "Opinion F1, books and pets",
    "opinions_without_target": "… those with no target",
    "requests": "Request F1, real reviews",
}
# For each language, its title and its public test set.
LANGUAGES = {
    "es": ("Spanish", "rest16_es"),
    "nl": ("Dutch", "rest16_nl"),
    "ru": ("Russian", "rest16_ru"),
    "pl": ("Polish", "polish"),
    "hi": ("Hindi", "roast_phones_hindi"),
    "fr": ("French", ""),
    "de": ("German", ""),
    "it": ("Italian", ""),
    "pt": ("Portuguese", ""),
    "tr": ("Turkish", ""),
    "zh": ("Chinese", ""),
    "ja": ("Japanese", ""),
}


def _format_percent(figures: Mapping[str, Any], *path: str) -> str:
    value: Any = figures
    for key in path:
        value = value.get(key, {})
    return "" if value == {} else f"{100 * value:.1f}"


def _build_header(title: str) -> list[str]:
    return [title, *map(get_title, read_results("bundled"))]


def _build_row(title: str, *path: str) -> list[str]:
    return [title, *(_format_percent(card, *path) for card in read_results("bundled").values())]


def _build_nested_rows(key: str) -> Rows:
    for name in read_results("bundled")["default"][key]:
        yield _build_row(name[0].upper() + name[1:].replace("_", " "), key, name)


def _build_card_rows() -> Rows:
    yield _build_header("%")
    yield from (_build_row(title, key) for key, title in ACCURACY_TITLES.items())
    yield _build_row("Agreement with one star", "stars", "1")
    yield _build_row("Agreement with five stars", "stars", "5")
    yield _build_row("False alarms", "false_alarms")
    for kind in ("targets", "opinions", "requests"):
        yield _build_row(f"Calibration error, {kind}", "calibration_error", kind)


def _build_typing_rows() -> Rows:
    yield _build_header("% of texts with the same result")
    yield from _build_nested_rows("typing")


def _build_behaviour_rows() -> Rows:
    yield _build_header("% of sentences right")
    yield _build_row("**All**", "behaviour")
    yield from _build_nested_rows("behaviour_by_kind")


def _build_language_rows() -> Rows:
    card = read_results("bundled")["multilingual"]
    yield ["Language", "Target F1 on public labels", "Behaviour suite, model-written"]
    for code, (title, dataset) in LANGUAGES.items():
        behaviour = _format_percent(card, "behaviour_by_language", code)
        yield [title, _format_percent(card, dataset) or "not measured", behaviour]
    yield ["Mean of Spanish, Dutch and Russian", _format_percent(card, "foreign"), ""]


TABLES: dict[str, Callable[[], Rows]] = {
    "card": _build_card_rows,
    "typing": _build_typing_rows,
    "behaviour": _build_behaviour_rows,
    "languages": _build_language_rows,
}
