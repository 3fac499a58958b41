"""``c45jit plugins``."""

from c45jit._util.words import shown
from c45jit.display.alignment import aligned
from c45jit.plugins import KINDS, offered


def plugins() -> None:
    sections = []
    for kind in KINDS:
        found = (plugin for _, plugin in sorted(offered(kind.cls).items()))
        rows = [["", shown(each), each.summary and shown(each.summary)] for each in found]
        title = kind.hook.removeprefix("c45jit_").capitalize()
        sections.append(f"{title}, for --{kind.option}:\n{aligned(rows, '<<<')}")
    print("\n\n".join(sections))
