import shutil
import subprocess
import xml.etree.ElementTree as ET

import pytest

from helpers import awkward

pytestmark = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


def drawn(source):
    done = subprocess.run(["dot", "-Tsvg"], input=source.encode(), capture_output=True, check=True)
    assert not done.stderr
    svg = ET.fromstring(done.stdout)
    kinds = [group.get("class") for group in svg.iterfind(".//{*}g")]
    return {text.text.strip() for text in svg.iterfind(".//{*}text")}, kinds


def test_graphviz_draws_every_node(loans):
    texts, kinds = drawn(loans.to_dot())
    assert (kinds.count("node"), kinds.count("edge")) == (18, 17)
    assert {"employment", "freelance", "≤ 39000", "56 cases, 93%"} < texts


def test_names_stay_text():
    texts, _ = drawn(awkward.marked_up().to_dot(direction="right"))
    assert {awkward.COLUMN, *awkward.VALUES, *awkward.CLASSES} < texts


def test_large_trees_are_cut_and_say_so(large):
    for model in (large, awkward.deep()):
        assert any(text.startswith("Cut at depth") for text in drawn(model.to_dot())[0])
    assert awkward.deep().to_dot(depth=1200).count("->") == 2398
