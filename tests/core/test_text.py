import pytest

from mirplug import read_text

TEXTS = ["Compère", "é", "mm. 543–558", "Flöte, Hörner “soli”", "Ça", "§ 3 ½", "Å–Ø", "a,b"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_reads_back_wherever_its_accents_lie(tmp_path, encoding):
    for text in TEXTS:
        for whole in (text, text + "\n", "plain line\n" * 500 + text, text + " plain" * 500):
            (tmp_path / "a").write_bytes(whole.encode(encoding))
            assert read_text(tmp_path / "a") == whole
