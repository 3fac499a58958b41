"""``c45jit plugins``."""

from c45jit._util.words import shown
from c45jit.cli import flags, json_report
from c45jit.display.alignment import aligned
from c45jit.plugins import KINDS, offered


def plugins(*, json: flags.Json = False) -> None:
    sections, listed = [], {}
    for kind in KINDS:
        found = [plugin for _, plugin in sorted(offered(kind.cls).items())]
        rows = [["", shown(each), each.summary and shown(each.summary)] for each in found]
        title = kind.hook.removeprefix("c45jit_")
        listed[title] = {
            each.name: {"params": each.params, "summary": each.summary} for each in found
        }
        sections.append(f"{title.capitalize()}, for --{kind.option}:\n{aligned(rows, '<<<')}")
    if json:
        json_report.print_json(listed)
    else:
        print("\n\n".join(sections))
