"""Fonts in which matplotlib can write users' names. By itself it draws boxes for Chinese."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from c45jit.errors import OptionError

_OWN_FAMILY = "DejaVu Sans"  # comes with matplotlib
# Plain faces for Chinese, Japanese and Korean on Linux, Windows and macOS, to be tried first.
_LIKELY = (
    *("Noto Sans CJK SC", "Noto Sans CJK", "Source Han Sans", "WenQuanYi", "Microsoft YaHei"),
    *("PingFang", "Hiragino Sans", "Arial Unicode"),
)


def families_for(text: str) -> list[str]:
    """Font families that between them have every character of the text."""
    from matplotlib.font_manager import FontProperties, findfont

    families = [_OWN_FAMILY]
    missing = set(map(ord, text)) - _characters(findfont(FontProperties(_OWN_FAMILY)))
    candidates = _installed()
    while missing:
        if (font := next(candidates, None)) is None:
            raise OptionError(
                f'No installed font has the characters "{"".join(map(chr, sorted(missing)[:8]))}". '
                "Install one that has (for Chinese, Japanese and Korean, Noto Sans CJK: "
                "fonts-noto-cjk in Debian), or write an .svg file, whose viewer chooses the font."
            )
        if found := missing & _characters(font.fname):
            families.append(font.name)
            missing -= found
    return families


def _installed() -> Iterator[Any]:
    from matplotlib.font_manager import findSystemFonts, fontManager

    # matplotlib's list is a cache, which lacks the fonts that were installed after it was made.
    for path in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError):
            fontManager.addfont(path)
    # Last Resort has every character, as a box.
    fonts = [font for font in fontManager.ttflist if not font.name.startswith("Last Resort")]
    yield from sorted(fonts, key=_preference)


def _preference(font: Any) -> tuple[int, bool, bool, str]:
    places = (i for i, name in enumerate(_LIKELY) if font.name.startswith(name))
    return next(places, len(_LIKELY)), font.style != "normal", font.weight != 400, font.name


@cache
def _characters(path: str) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    try:
        return frozenset(FT2Font(str(path)).get_charmap())
    except (OSError, RuntimeError):  # since removed, or not a font that it can read
        return frozenset()
