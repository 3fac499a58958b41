"""ONNX operators that find the code of a text.

ONNX cannot strip text, and its change of case needs a locale that the machine may lack. So cells
that are not exactly a value meet regular expressions, one for each bit of the code.
"""

import re
from collections.abc import Mapping

from c45jit.export.onnx_graph import LONG, Graph
from c45jit.export.spellings import BLANKS, Markers, Spellings

_MOST_LETTERS = 10_000  # in one expression, which keeps it within RE2's memory


def text_codes(graph: Graph, cells: str, spellings: Spellings, markers: Markers) -> str:
    """The code of each cell of a vector, or a negative number."""
    codes = graph.look_up(cells, spellings.exact)
    places = graph("Reshape", graph("NonZero", graph("Less", codes, 0)), [-1])
    others = graph("Gather", cells, places)
    # Numbers are codes plus 1, and 0 stands for no match.
    variants: dict[str, str] = {}
    for old, new in sorted(spellings.letters.items(), key=lambda pair: -len(pair[1])):
        variants[new] = f"{variants.get(new, new)}|{old}"
    loose = {_loose(key, variants): code + 1 for key, code in spellings.loose.items()}
    found = _matches(graph, others, loose)
    if spellings.stripped:
        stripped = {_escaped(text): code + 1 for text, code in spellings.stripped.items()}
        found = graph("Max", found, _matches(graph, others, stripped))
    if markers.texts:
        is_marked = _matches(graph, others, dict.fromkeys(map(_escaped, markers.texts), 1))
        found = graph("Mul", found, graph("Sub", 1, is_marked))
    return graph("ScatterElements", codes, places, graph("Sub", found, 1))


def _matches(graph: Graph, cells: str, numbers: Mapping[str, int]) -> str:
    """The number of the one pattern that each cell matches between outer blanks, or 0."""
    blanks, groups, size = f"[{_escaped(BLANKS)}]*", [list[str]()], 0
    for pattern in numbers:
        if size > _MOST_LETTERS:
            groups.append([])
            size = 0
        groups[-1].append(pattern)
        size += len(pattern)
    total = graph.filled(graph("Shape", cells), 0)
    for group in groups:
        place = graph.filled(graph("Shape", cells), 0)
        for bit in (1 << shift for shift in range(len(group).bit_length())):
            either = "|".join(pattern for i, pattern in enumerate(group, 1) if i & bit)
            is_match = graph("RegexFullMatch", cells, pattern=f"{blanks}(?:{either}){blanks}")
            place = graph("Add", place, graph("Mul", graph("Cast", is_match, to=LONG), bit))
        total = graph("Add", total, graph("Gather", [0, *map(numbers.get, group)], place))
    return total


def _loose(key: str, variants: Mapping[str, str]) -> str:
    """A pattern for every text that has this loose key."""
    if key.isdigit() and key.isascii():
        return f"0*{key[1:] or 0}"
    pieces = re.findall("|".join([*variants, "."]), key, re.DOTALL)  # longest first, for ß is ss
    patterns = (f"(?:{variants[each]})" if each in variants else _escaped(each) for each in pieces)
    return f"(?i:{''.join(patterns)})"


def _escaped(text: str) -> str:
    return re.sub(r"\W", lambda found: f"\\x{{{ord(found[0]):x}}}", text)
