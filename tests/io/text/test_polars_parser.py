import gzip

import pytest

from c45jit import DataError, read


@pytest.mark.parametrize(
    ("usual", "late", "expected"),
    [("7", "2.5", 2.5), ("u", "new", "new"), ("7", "NA", None), ("7", str(2**40), 2**40)],
)
def test_what_is_first_seen_after_100_000_rows(usual, late, expected, saved, cells):
    data = read(saved("x,y\n" + f"{usual},a\n" * 100_001 + f"{late},b\n"))
    assert len(data) == 100_002
    assert cells(data.take([-1])) == {"x": [expected], "y": ["b"]}


@pytest.mark.usefixtures("short_blocks")
class TestAcrossBlocks:
    @pytest.mark.parametrize(
        ("usual", "late", "first", "last"),
        [
            ("7", "2,5", 7, 2.5),
            ("7", "1.234,5", 7, 1234.5),
            ("1.234", "2,5", 1234, 2.5),
            ("1.234", "2.5", 1.234, 2.5),
            ("0,5", "1.000", 0.5, 1000),
            ("", "word", None, "word"),
            ("", "1970-01-03", None, 2),
            ("1970-01-01 00:00:01", "1970-01-01T01:00:02+01:00", 1e6, 2e6),
            ("1970-01-01T00:00:01Z", "?", 1e6, None),
            ("13/01/1970 00:01", "02/01/70 00:00", 1036860e6, 86400e6),
            ("01/01/1970 00:01", "01/13/1970 00:00", 60e6, 1036800e6),
            ("02/01/1970", "13/01/1970", 1, 12),
            ("02/01/1970", "01/13/1970", 31, 12),
        ],
    )
    def test_the_whole_column_decides(self, usual, late, first, last, saved, cells):
        data = read(saved("x;y\n" + f"{usual};a\n" * 5000 + f"{late};b\n"))
        assert cells(data.take([0, -1]))["x"] == [first, last]

    def test_codes_keep_their_spelling_when_words_come_late(self, saved):
        data = read(saved("x,y\n" + "007,a\n" * 2000 + "none of these,b\n" * 2000))
        assert data.schema.attributes[0].values == ("007", "none of these")

    @pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
    @pytest.mark.parametrize(
        ("late", "message"),
        [("x,u,a", "is numeric"), ("1,u", "2 cells"), ("1,u,a,b", "4 cells"), ('1,"u,a', "quoted")],
    )
    def test_an_error_has_its_line(self, late, message, end, saved):
        rows = '1,u,a\n2,"v,\nw",b\n\n' * 1000
        with pytest.raises(DataError, match=f"line 4002: .*{message}"):
            read(saved(f"x,k,y\n{rows}{late}\n3,u,a\n".replace("\n", end)))

    @pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
    def test_blocks_end_between_characters_and_records(self, encoding, saved, cells):
        text = "成绩,y\n" + '"不及格\n优秀",a\n"不及格\n优秀",b\n' * 1500
        assert cells(read(saved(text.encode(encoding))))["成绩"] == ["不及格\n优秀"] * 3000

    @pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
    @pytest.mark.parametrize("shift", range(1, 12))
    def test_the_first_block_may_end_inside_a_character(self, encoding, shift, saved, cells):
        named = encoding if encoding == "gb18030" else None  # two words are too few to show it
        text = "x" * shift + ",y\n" + "上海😀,a\n上海😀,b\n" * 300
        data = read(saved(gzip.compress(text.encode(encoding))), header=True, encoding=named)
        assert cells(data)["x" * shift] == ["上海😀"] * 600

    def test_a_late_bad_byte(self, saved):
        with pytest.raises(DataError, match=r"0xe9 after .*caf.*--encoding"):
            read(saved(b"x,y\n" + b"u,a\n" * 5000 + b"caf\xe9,b\n"))

    def test_a_long_file_is_refused_early(self, saved, monkeypatch):
        monkeypatch.setattr("c45jit.data.limits.MAX_ROWS", 2000)
        with pytest.raises(DataError, match="the limit is 2,000"):
            read(saved("x,y\n" + "1,a\n" * 20_000 + "never reached\n"))

    def test_an_endless_line_is_refused(self, saved, monkeypatch):
        monkeypatch.setattr("c45jit.io.text.lines.MAX_LINE_BYTES", 2**16)
        with pytest.raises(DataError, match="a line is over"):
            read(saved("x" * 2**18))
