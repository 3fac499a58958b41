from c45jit.display.alignment import aligned


def test_wide_characters_do_not_upset_the_columns():
    rows = [["天气", "1", "x"], ["sky", "100", ""]]
    assert aligned(rows, "<><").splitlines() == ["天气    1  x", "sky   100"]
