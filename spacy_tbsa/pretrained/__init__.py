"""The bundled models. Each directory is a saved component: see `model.storage`."""

from pathlib import Path

MULTILINGUAL_LANGUAGES = tuple("en es fr de it pt nl pl ru tr hi zh ja".split())  # noqa: SIM905
BUNDLED_LANGUAGES = {"default": ("en",), "fast": ("en",), "multilingual": MULTILINGUAL_LANGUAGES}
BUNDLED = tuple(BUNDLED_LANGUAGES)


def get_bundled_directory(name: str) -> Path:
    """Return the directory of the bundled model `name`."""
    return Path(__file__).parent / name
