"""spaCy's config overrides, such as `--training.max_steps 100`, on the workflow's commands."""

from typing import Any

import typer

ACCEPT_OVERRIDES = {"allow_extra_args": True, "ignore_unknown_options": True}


def parse_overrides(context: typer.Context) -> dict[str, Any]:
    """Return the overrides in the extra arguments of `context` and in SPACY_CONFIG_OVERRIDES."""
    from spacy.cli._util import parse_config_overrides

    return parse_config_overrides(context.args)
