import itertools
import re
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.transforms import Bbox

import c45jit
from c45jit.display.pictures import fonts
from c45jit.display.pictures.drawing import COLOURS
from c45jit.display.pictures.node_places import centres
from helpers import awkward

pytestmark = pytest.mark.filterwarnings("error:Glyph")
LATIN = tuple(value for value in awkward.VALUES if value.isascii())


def texts(drawing):
    return [each.text for each in ET.fromstring(drawing.to_svg()).iterfind("{*}text")]


def train(**columns):
    return c45jit.train(c45jit.Dataset.from_frame(columns))


def test_nodes_edges_and_legend(loans):
    expected = {"employment", "400 cases", "freelance", "≤ 39000", "> 2023-07-19", "56 cases, 93%"}
    assert expected < set(texts(loans.plot()))
    assert texts(loans.plot())[-2:] == ["default", "repaid"]
    assert len(texts(loans.plot(pruned=False))) == len(texts(loans.plot())) + 2 * 3


def test_bars_are_as_long_as_the_classes_are_heavy(loans):
    shapes = ET.fromstring(loans.plot(depth=0).to_svg()).findall("{*}polyline")
    bars = [shape.get("points") for shape in shapes if shape.get("fill") in COLOURS][:2]
    widths = np.array([np.ptp(np.array(re.findall(r"([\d.]+),", bar), float)) for bar in bars])
    assert widths / widths.sum() == pytest.approx(loans.tree.dist[0] / 400, abs=0.003)


@pytest.mark.parametrize("direction", ["down", "right"])
@pytest.mark.parametrize("name", ["loans", "wide", "subsets"])
def test_nothing_overlaps_as_matplotlib_measures_it(loans, name, direction):
    values = [f"{'WM@'[i % 3] * (i + 3)} Ж{i}" for i in range(24)]
    table = {"W" * 50: values * 9, "class": ["m" * 20, "A+B=C", "il"] * 72}
    data = c45jit.Dataset.from_frame(table)
    model = loans if name == "loans" else c45jit.train(data, subsets=name == "subsets")
    figure = model.plot(direction=direction).to_figure()
    renderer, (axes,) = FigureCanvasAgg(figure).get_renderer(), figure.axes
    labels = [text.get_window_extent(renderer) for text in axes.texts]
    assert len(labels) > 10
    assert not any(a.overlaps(b) for a, b in itertools.combinations(labels, 2))
    assert Bbox.union([figure.bbox, *labels]).bounds == figure.bbox.bounds
    for path in axes.collections[0].get_paths():
        outline = path.transformed(axes.transData)
        assert not any(outline.intersects_bbox(label, filled=False) for label in labels)


@pytest.mark.parametrize("seed", range(5))
def test_layout_keeps_each_level_apart_and_in_order(seed):
    rng = np.random.default_rng(seed)
    parents, levels = [-1], [0]
    for node in range(200):
        n_children = rng.choice([0, 0, 0, 2, 3]) or 2 * (node == len(parents) - 1)
        parents += [node] * n_children
        levels += [levels[node] + 1] * n_children
    breadths = rng.uniform(1, 80, len(parents))
    at = np.array(centres(parents, breadths, gap=5))
    gaps = (at - breadths / 2)[1:] - (at + breadths / 2)[:-1]
    assert gaps[np.diff(levels) == 0].min() == pytest.approx(5)
    assert (at - breadths / 2).min() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("SVG", b"<svg")]
)
def test_formats_with_dollars_that_are_no_formula(tmp_path, suffix, start):
    awkward.marked_up(LATIN).plot(tmp_path / f"tree.{suffix}")
    content = (tmp_path / f"tree.{suffix}").read_bytes()
    assert content.startswith(start) and b"/Type3" not in content


def test_names_stay_text_in_svg():
    assert {awkward.COLUMN, *awkward.VALUES, *awkward.CLASSES} < set(
        texts(awkward.marked_up().plot())
    )


def test_control_characters_leave_the_svg_well_formed():
    assert r"'a\x00\x1b'" in texts(train(x=["a\0\x1b", ""] * 9, y=[1, 2] * 9).plot())


@pytest.mark.parametrize("suffix", ["png", "pdf"])
def test_chinese_has_glyphs_though_the_font_is_newer_than_the_cache(tmp_path, monkeypatch, suffix):
    if not any("NotoSansCJK" in path for path in font_manager.findSystemFonts()):
        pytest.skip("Noto Sans CJK is not installed")
    stale = [font for font in font_manager.fontManager.ttflist if "CJK" not in font.name]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", stale)
    drawing = awkward.marked_up().plot(tmp_path / f"tree.{suffix}")  # a missing glyph warns
    assert "CJK" in drawing.to_figure().axes[0].texts[0].get_fontfamily()[-1]


def test_chinese_without_a_font(tmp_path, monkeypatch):
    own = [font for font in font_manager.fontManager.ttflist if "mpl-data" in font.fname]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", own)
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    assert fonts.families_for("Zürich ≤ Жук") == ["DejaVu Sans"]
    (path := tmp_path / "tree.png").write_text("earlier")
    with pytest.raises(c45jit.OptionError, match=r"学.*fonts-noto-cjk.*\.svg"):
        awkward.marked_up().plot(path)
    assert path.read_text() == "earlier"


def test_a_cut_says_what_it_hides(loans):
    assert loans.plot().note == loans.plot(depth=5).note == ""
    shown = texts(loans.plot(depth=1))
    assert shown[-1] == "Cut at depth 1: 14 of the tree's 18 nodes are not shown."
    assert {"+ 8 nodes", "+ 6 nodes"} < set(shown)
    assert loans.to_text(depth=1).splitlines() == [
        "employment = freelance: default (112.0) + 8 nodes",
        "employment = salaried: repaid (245.0) + 6 nodes",
        "employment = unemployed: default (43.0/6.1)",
        "",
        shown[-1],
    ]
    assert loans.to_text(depth=5) == loans.to_text()


def test_a_large_tree_fits_a_page(large):
    drawing = large.plot()
    assert drawing.width < 1000 and drawing.height < 2000
    assert "20 lighter branches" in texts(drawing)
    assert f"{large.tree.size - 21:,} of the tree's" in drawing.note
    assert "20 lighter branches" not in texts(large.plot(depth=1))


def test_the_deep_tree(tmp_path):
    assert awkward.deep().plot().note.startswith("Cut at depth ")
    whole = awkward.deep().plot(depth=1200)
    assert texts(whole).count("30 cases, 100%") == 1200 and not whole.note
    with pytest.raises(c45jit.OptionError, match="too large for PNG"):
        whole.save(tmp_path / "tree.png")


def test_one_leaf_and_many_classes():
    assert texts(train(x=[1], y=["a"]).plot()) == ["a", "1 case, 100%", "a"]
    many = train(x=list(range(50)) * 4, y=[f"c{i}" for i in range(50)] * 4)
    assert "20 other classes" in texts(many.plot())


@pytest.mark.parametrize(
    "bad", [{"depth": -1}, {"depth": 1.5}, {"direction": "up"}, {"path": "a.bmp"}]
)
def test_bad_options(loans, bad):
    with pytest.raises(c45jit.OptionError, match="must"):
        loans.plot(**bad)
