"""Fonts for the scripts that matplotlib's own lacks."""

from __future__ import annotations

import unicodedata
from functools import cache

from matplotlib import rcParams
from matplotlib.font_manager import fontManager

# One from each line is enough. No one font of Windows or macOS has all the scripts.
FALLBACKS = (
    ("Noto Sans CJK JP", "Noto Sans CJK SC", "Source Han Sans", "Source Han Sans SC"),
    ("Microsoft YaHei", "SimHei", "SimSun", "PingFang SC", "Hiragino Sans GB", "Noto Sans SC"),
    ("Microsoft JhengHei", "PingFang TC", "PingFang HK", "Heiti TC", "Noto Sans TC"),
    ("Yu Gothic", "Meiryo", "MS Gothic", "Hiragino Sans", "Noto Sans JP", "IPAGothic"),
    ("Malgun Gothic", "Apple SD Gothic Neo", "Noto Sans KR", "NanumGothic"),
    ("WenQuanYi Micro Hei", "Droid Sans Fallback", "Arial Unicode MS"),
)


def families() -> list[str]:
    """The user's own, then those to try for a letter that they lack."""
    return [*rcParams["font.family"], *_installed()]


def east_asian(text: str) -> int:
    """How many of its letters are."""
    return sum(unicodedata.east_asian_width(letter) in ("W", "F", "H") for letter in text)


@cache
def _installed() -> list[str]:
    """matplotlib complains of each font that it cannot find in the weight asked for."""
    known = {font.name for font in fontManager.ttflist if font.weight in (400, "normal")}
    found = (next(filter(known.__contains__, names), None) for names in FALLBACKS)
    return list(filter(None, found))
