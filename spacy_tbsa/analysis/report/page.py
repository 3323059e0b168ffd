"""The report as one HTML file."""

import base64
import hashlib
import json
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from ...files import predates_records
from ..dataset import LABELS, sort_categories
from ..definitions import OTHER_TOPIC, OVERALL_TOPIC
from ..topics.wordings import GENERAL_WORDING
from .compression import compress_integers, compress_sentences, compress_text
from .content import BLANK_GROUP, UNDATED, Report, format_value
from .highlights import find_highlights

SCRIPTS = ("data", "state", "counts", "elements", "charts", "overview", "detail", "export", "page")
MAX_LISTED_COUNT = 500


def write_page(report: Report, path: Path) -> None:
    """Write `report` to the HTML file `path`."""
    sources = (files(__package__).joinpath(f"{name}.js").read_text("utf-8") for name in SCRIPTS)
    script = "\n".join(sources)
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, ""), autoescape=True)
    page = environment.get_template("page.html").render(
        report=report,
        has_ratings="rating" in report.dataset.reviews,
        data=json.dumps(_encode_data(report)),
        script=script,
        # The page's security policy lets this one script run, and lets nothing load.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    path.write_text(page, "utf-8", newline="\n")


def is_unrecorded_page(path: Path) -> bool:
    """Return whether `path` is a page of version 0.1, or a later one that predates the records."""
    page = path.read_bytes() if path.is_file() else b""
    is_old = b'<table class="tallies">' in page
    return b"Made with spacy-tbsa.</p>" in page and (is_old or predates_records(path))


def _encode_data(report: Report) -> dict[str, Any]:
    """Return what `data.js` decodes: every finding with its sentence, and no other text."""
    findings, reviews = report.findings, report.dataset.reviews
    topics = pd.Index(report.topics["topic"])
    wording_groups = findings.groupby(["topic", "label", "wording"], observed=True)
    wordings = wording_groups.size().index.to_frame(index=False)
    targets, target_names = pd.factorize(findings["target_name"])
    sentences = findings["sentence"]
    is_new_sentence = (sentences != sentences.shift()).to_numpy()
    vocabulary, words = compress_sentences(sentences[is_new_sentence])
    filters, filter_codes = _encode_filters(report)
    wording_codes, wording_order = _rank_codes(wording_groups.ngroup().to_numpy())
    target_codes, target_order = _rank_codes(targets)
    wordings = wordings.iloc[wording_order]
    columns = {
        "rowOffsets": np.diff(reviews["row"], prepend=0),
        "reviewOffsets": np.diff(findings["review"], prepend=0),
        "isNewSentence": is_new_sentence,
        "wordings": wording_codes,
        "targets": target_codes,
        "wordingTopics": topics.get_indexer(wordings["topic"]),
        "wordingLabels": wordings["label"].cat.codes,
        **find_highlights(findings, report.dataset.results),
        **filter_codes,
    }
    metadata = {
        "labels": LABELS,
        "overallTopic": OVERALL_TOPIC,
        "otherTopic": OTHER_TOPIC,
        "generalWording": GENERAL_WORDING,
        "productNames": report.definitions[OVERALL_TOPIC],
        "topics": _list_records(report.topics.filter(regex="^(topic|cost.*)$")),
        "wordingNames": wordings["wording"].tolist(),
        "targetNames": target_names[target_order].tolist(),
        "filters": filters,
        "changes": None if report.changes is None else _list_records(report.changes),
        "differences": [_list_records(table) for table in report.differences.values()],
    }
    return {
        "metadata": compress_text(json.dumps(metadata, separators=(",", ":"))),
        "columns": {name: compress_integers(values) for name, values in columns.items()},
        "vocabulary": vocabulary,
        "words": words,
    }


def _encode_filters(report: Report) -> tuple[list[dict[str, Any]], dict[str, np.ndarray]]:
    """Return each filter's key, name and values, and under its key each review's value index."""
    reviews, groups = report.dataset.reviews, report.dataset.groups
    sources = [
        (f"group{number}", str(name), column.array, BLANK_GROUP)
        for number, (name, column) in enumerate(groups.items(), 1)
    ]
    if "period" in reviews:
        sources.append(("period", "period", pd.Categorical(reviews["period"]), UNDATED))
    if "rating" in reviews:
        sources.append(
            ("rating", "rating", pd.Categorical(reviews["rating"].round(2)), BLANK_GROUP)
        )
    languages = sort_categories(reviews["language"].replace("", None))
    if len(languages.categories) > 1 and "language" not in groups:
        sources.append(("language", "language", languages, BLANK_GROUP))
    filters, codes = [], {}
    for key, name, column, blank in sources:
        values = [*map(format_value, column.categories), *[blank] * int(column.isna().any())]
        filters.append(
            {"key": key, "name": name, "values": values, "knownCount": len(column.categories)}
        )
        codes[key] = column.codes.astype(np.int64) % len(values)
    return filters, codes


def _rank_codes(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Renumber `codes` from the commonest, which compresses best. Also return the old numbers."""
    order = np.argsort(-np.bincount(codes), kind="stable")
    return np.argsort(order)[codes], order


def _list_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    table = table.head(MAX_LISTED_COUNT)
    labels = {name: table[name].map(format_value) for name in ("since", "group") if name in table}
    return json.loads(table.assign(**labels).to_json(orient="records"))
