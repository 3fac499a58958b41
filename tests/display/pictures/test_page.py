import shutil

import pytest

import c45jit
from helpers import awkward
from helpers.browser import Browser


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    started = Browser(program, tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page. Afterwards its console must be empty, and it must have asked for nothing."""
    path = tmp_path / "page.html"

    def open_page(html):
        path.write_text(html, encoding="utf-8")
        browser.open(path)
        return browser

    yield open_page
    assert browser.value("document.readyState") == "complete"
    assert browser.problems() == []
    assert browser.requests() == [path.as_uri()]


def test_errors_and_requests_would_be_noticed(browser, tmp_path):
    (path := tmp_path / "bad.html").write_text('<img src="absent.png"><script>oops()</script>')
    browser.open(path)
    assert "oops" in str(browser.problems())
    assert (tmp_path / "absent.png").as_uri() in browser.requests()


def test_a_node_folds_and_unfolds(visit, loans):
    page = visit(loans.to_html())
    printed = [line.lstrip("| ").split(":")[0] for line in loans.to_text().splitlines()]
    assert page.texts(".row .text") == ["All cases", *printed]
    page.click("#row-1")
    assert page.texts(".row .text") == ["All cases", printed[0], *printed[9:]]
    assert page.texts("#row-1 .answer, #row-1 .count") == ["+ 8 branches", "112 cases"]
    assert page.texts("#details li") == ["employment = freelance"]
    page.press("ArrowRight")
    assert len(page.texts(".row")) == 18


def test_depth_is_where_it_starts_folded(visit, loans):
    page = visit(loans.to_html(depth=1))
    assert page.texts("#status") == ["3 of 17 branches shown; the rest are folded."]
    page.click("#deeper")
    assert len(page.texts(".row")) == 8


def test_30000_nodes_keep_few_elements(visit, large):
    page = visit(large.to_html())
    page.click("#unfold")
    page.click("#row-0")
    page.press("Enter")
    page.press("End")
    assert page.value("document.getElementById('rows').offsetHeight") > 26 * 30_000
    assert page.value("document.querySelectorAll('*').length") < 1000
    assert page.texts(".row .text")[-1] == large.to_text().rpartition("|   ")[2].split(":")[0]


def test_search_reaches_the_bottom_of_the_deep_tree(visit):
    model = awkward.deep()
    last = model.explain([1199]).steps[-1].condition
    page = visit(model.to_html())
    page.click("#search")
    page.call("Input.insertText", text=last)
    page.press("Enter")
    assert page.texts("[aria-selected=true] .text") == [last]
    assert len(page.texts("#details li")) == 1199
    assert page.value("[...document.querySelectorAll('.text')].every(e => e.offsetWidth > 40)")


def test_names_stay_text(visit):
    page = visit(awkward.marked_up().to_html())
    assert set(page.texts(".row .text")[1:]) == {f"{awkward.COLUMN} = {v}" for v in awkward.VALUES}
    assert set(page.texts(".answer")[1:]) == set(page.texts("#legend li")) == set(awkward.CLASSES)
    assert page.value("document.title") == page.texts("h1")[0] == "Decision tree for <b>成绩"


def test_one_leaf(visit):
    page = visit(c45jit.train(c45jit.Dataset.from_arrays([[1]], ["a"])).to_html())
    page.click("#row-0")
    assert page.texts(".text, .answer, .count") == ["All cases", "a", "1 case"]


def test_rules_stay_text(visit):
    data = c45jit.Dataset.from_frame(awkward.marked_up_table())
    page = visit(c45jit.train(data).rules(data, simplify=False).to_html())
    assert set(page.texts("td:nth-child(2)")[:-1]) == {
        f"{awkward.COLUMN} = {v}" for v in awkward.VALUES
    }
    assert set(page.texts("td:nth-child(3)")) == set(awkward.CLASSES)


def test_a_model_in_a_notebook(loans, large):
    assert loans.plot().to_svg() in loans._repr_html_()
    assert "Cut at depth" in large._repr_html_() and len(large._repr_html_()) < 100_000


def test_a_rule_set_in_a_notebook(loans, loans_data):
    rules = loans.rules(loans_data)
    assert rules._repr_html_().count("<tr>") == len(rules) + 2
    data = c45jit.Dataset.from_arrays([[f"v{i}"] for i in range(80)] * 9, [0, 1] * 360)
    assert "30 more rules" in c45jit.train(data).rules(data, simplify=False)._repr_html_()
