"""The words of words.toml, as lists."""

import tomllib
from importlib.resources import files
from typing import Any


def _as_lists(section: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _as_lists(value) if isinstance(value, dict) else tuple(word.strip() for word in value.split(","))
        for key, value in section.items()
    }


_WORDS = _as_lists(tomllib.loads(files("bayes_batch.spec").joinpath("words.toml").read_text("utf-8")))

INPUTS: dict[str, dict[str, tuple[str, ...]]] = _WORDS["inputs"]
HEADERS: dict[str, tuple[str, ...]] = _WORDS["headers"]
RESEMBLING: dict[str, tuple[str, ...]] = _WORDS["resembling"]
UNITS: dict[str, dict[str, tuple[str, ...]]] = _WORDS["units"]
CELLS: dict[str, tuple[str, ...]] = _WORDS["cells"]
MONTHS: dict[str, tuple[str, ...]] = _WORDS["months"]
