"""Grouping findings into topics, and their opinions into wordings.

Topics are first defined, each by a name and example phrases, and findings are then assigned from
those definitions alone. A saved topics file therefore reproduces the assignment.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...tables import deduplicate_names
from ..dataset import Results, load_dataset, load_results
from ..definitions import (
    OTHER_TOPIC,
    OVERALL_TOPIC,
    Definitions,
    DefinitionSource,
    index_definitions,
    load_definitions,
)
from ..targets import merge_targets, normalize_phrase
from .assignment import assign_phrases, find_defined_phrases
from .discovery import discover_topics
from .phrases import collect_phrases
from .product import find_product_names, match_product_names
from .wordings import merge_wordings


class Grouping(NamedTuple):
    """Findings with their groups.

    Attributes:
        findings: The findings with merged names in `target_name`, and `topic` and `wording`.
        definitions: The definitions that give these topics, largest first.
    """

    findings: pd.DataFrame
    definitions: Definitions


def assign_topics(
    results: Results,
    *,
    topics: DefinitionSource | None = None,
    aliases: DefinitionSource | None = None,
) -> pd.DataFrame:
    """Return the rows of `results` with a `topic` column, which is missing where no finding is.

    Args:
        results: The DataFrame from `analyze`, or a results file. It is not changed. A column of
            its own that is named `topic` is renamed in the copy, to `topic_input`.
        topics: A topics file, or a mapping such as `{"shipping": ["delivery", "courier"]}`. More
            topics are found among the other findings, unless there is an entry named `other`.
        aliases: A file or mapping of targets to merge. Each of its names is a topic.
    """
    frame = load_results(results)
    findings = group_findings(load_dataset(frame).findings, topics=topics, aliases=aliases).findings
    names = findings["topic"].reindex(range(len(frame))).array
    [renamed] = deduplicate_names(["topic"], reserved=set(frame.columns))
    return frame.rename(columns={"topic": renamed}).assign(topic=names)


def group_findings(
    findings: pd.DataFrame,
    *,
    topics: DefinitionSource | None = None,
    aliases: DefinitionSource | None = None,
) -> Grouping:
    """Group the `findings` of a `Dataset`. `topics` and `aliases` are as in `assign_topics`."""
    alias_definitions = load_definitions(aliases)
    definitions = _add_aliases(load_definitions(topics), alias_definitions)
    target_names = merge_targets(findings["target"], index_definitions(alias_definitions))
    findings = findings.assign(target_name=target_names)
    phrases, targets, opinions = collect_phrases(findings)

    if OVERALL_TOPIC not in definitions:
        names = find_product_names(findings, phrases, targets, opinions)
        defined = index_definitions(definitions)
        definitions[OVERALL_TOPIC] = [name for name in names if name not in defined]
    listed = pd.Series(phrases.texts, dtype=object).map(index_definitions(definitions))
    is_listed = (listed.notna() & (listed != OVERALL_TOPIC)).to_numpy()
    is_listed = is_listed & (phrases.texts != OTHER_TOPIC)
    is_product = match_product_names(phrases, targets, definitions[OVERALL_TOPIC]) & ~is_listed
    is_by_opinion = is_product[targets] | (findings["target"] == "").to_numpy()
    subjects = np.where(is_by_opinion, opinions, targets)
    is_general = ~(phrases.has_content | is_listed) | is_product
    is_specific = ~(is_by_opinion & is_general[opinions])

    if OTHER_TOPIC not in definitions:
        is_new = phrases.has_content & ~find_defined_phrases(phrases, definitions)
        is_open = is_specific & is_new[subjects]
        definitions |= discover_topics(
            phrases, subjects[is_open], opinions[is_open], ~is_by_opinion[is_open], definitions
        )
        definitions[OTHER_TOPIC] = []
    phrase_topics = assign_phrases(phrases, definitions)
    # A target that fits no topic, such as a person's name, also goes by what is said about it.
    is_unassigned = (phrase_topics == OTHER_TOPIC) & ~is_listed
    subjects = np.where(is_unassigned[subjects] & ~is_general[opinions], opinions, subjects)
    assigned = np.where(is_specific, phrase_topics[subjects], OVERALL_TOPIC)
    findings["topic"] = pd.array(assigned, dtype="str")
    findings["wording"] = merge_wordings(findings, phrases, opinions)
    return Grouping(findings, _sort_definitions(definitions, findings["topic"]))


def _add_aliases(definitions: Definitions, aliases: Definitions) -> Definitions:
    """Make a topic of each name in `aliases` that `definitions` does not assign."""
    defined = index_definitions(definitions)
    for phrase, name in index_definitions(aliases).items():
        if normalize_phrase(name) not in defined and phrase not in defined:
            definitions.setdefault(name, []).append(phrase)
    return definitions


def _sort_definitions(definitions: Definitions, topics: pd.Series) -> Definitions:
    sizes = topics.value_counts().to_dict()
    ranks = {OVERALL_TOPIC: 1, OTHER_TOPIC: 2}
    names = sorted(definitions, key=lambda name: (ranks.get(name, 0), -sizes.get(name, 0), name))
    return {name: definitions[name] for name in names}
