from pathlib import Path

import pytest

from bench.clips import BenchError
from bench.speakers import Said, Score, read_reference, score


def talk(speakers: str) -> list[Said]:
    return [Said(f"w{i}", i, i + 0.5, s.strip()) for i, s in enumerate(speakers)]


@pytest.mark.parametrize(
    ("labels", "right", "count"),
    [("2221111", 7, 2), ("1111111", 4, 1), ("1112233", 5, 3), ("111    ", 3, 1)],
)
def test_a_speaker_has_one_label(labels: str, right: int, count: int) -> None:
    assert score(talk(labels), talk("aaabbbb")) == Score(7, right, 2, count)


def test_in_an_overlap_the_word_says_who_spoke() -> None:
    reference = [Said("so", 0, 5, "a"), Said("yes", 2, 2.2, "b")]
    heard = [Said("sew", 0, 1, "1"), Said("yes", 2.3, 2.6, "2")]
    assert score(heard, reference).right == 2


def test_tables_are_read_as_they_are_saved(tmp_path: Path) -> None:
    table = tmp_path / "talk.turns.tsv"
    table.write_bytes('\ufeffStart_s\tEnd_s\tSpeaker\tText\r\n\r\n1\t2\tA\t"Oh, no\r\n'.encode())
    assert read_reference(table) == [Said("oh", 1, 2, "a"), Said("no", 1, 2, "a")]
    table.write_text("start_s\tend_s\tword\n1\t2\toh\n")
    with pytest.raises(BenchError, match="speaker"):
        read_reference(table)
