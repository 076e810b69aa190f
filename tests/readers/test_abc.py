import pytest

from mirplug import InputError

HEADER = "X:1\nT:Air\nC:Ann\nM:4/4\nL:1/4\n"


@pytest.fixture
def abc(read):
    return lambda body: read("tune.abc", HEADER + body)


def test_reads_like_kern(abc, read, capfd):
    tune = abc("K:G\nD|[GB]2 ^c2-|c (3c/d/e/ z {g}F|]\n")
    rows = "*M4/4;4d;=1;2g 2b;[2cc#;=2;4cc#];12cc;12dd;12ee;4r;4f#;==;*-".replace(";", "\n")
    kern = read("tune.krn", f"**kern\n{rows}\n")
    for table in ("notes", "rests", "measures"):
        assert getattr(tune, table).tolist() == getattr(kern, table).tolist()
    assert (tune.records, tune.voices) == ({"OTL": "Air", "COM": "Ann"}, ("",))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("field", ["V:{}\n", "[V:{}] "])
def test_interleaved_voices(abc, field):
    lines = [(1, "c4"), (2, "C4"), (1, "d4"), (2, "D4")]
    score = abc("K:C\n" + "".join(f"{field.format(voice)}{bar}|\n" for voice, bar in lines))
    rows = score.notes[["onset", "voice", "pitch"]].tolist()
    assert rows == [(0, 0, 72), (0, 1, 60), (4, 0, 74), (4, 1, 62)]


def test_accidentals_keys_and_repeats(abc):
    score = abc("K:C\n|:^C C F [K:G] F|C4:|\n")
    assert score.notes["pitch"].tolist() == [61, 61, 65, 66, 60]


def test_measure_rests_and_broken_rhythm(abc):
    assert abc("K:C\nZ2|x A>.B c|\n").notes["onset"].tolist() == [9, 10.5, 11]


def test_tempo_and_transposition(abc):
    score = abc('Q:1/8=100\nV:1 name="Clarinet" transpose=-2\nV:2\nK:C\nV:1\nC4|\nV:2\nC4|\n')
    assert (score.tempos.tolist(), score.voices) == ([(0, 50)], ("Clarinet", ""))
    assert score.notes["pitch"].tolist() == [58, 60]


def test_empty_score(abc):
    assert len(abc("K:C\n").notes) == 0


def test_several_tunes_are_refused(abc):
    with pytest.raises(InputError, match=r"tune.abc, line 9: a second tune"):
        abc("K:C\nC4|\n\nX:2\nK:C\nD4|\n")


def test_other_text_is_refused(read):
    with pytest.raises(InputError, match=r"page.abc: .*no K: line"):
        read("page.abc", "<html>a bad page</html>")


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("c’ “Am”d’ e f|", "c' d' e f|"),
        ("+C2E2G2+ +ff+D +trill+E|", "[C2E2G2] D E|"),
        ("CDE\nc:|\nC4|", "CDEc:|C4|"),
        ("%%begintext\nA bad face\n\n%%endtext\nC4|", "C4|"),
        ('C4| % a "bad face\nw:| a bad face\n\nA fine tune from Edinburgh.', "C4|"),
    ],
)
def test_a_tune_as_people_type_it(abc, typed, clean):
    score = abc(f"K:C\n{typed}\n")
    assert score.notes.tolist() == abc(f"K:C\n{clean}\n").notes.tolist()
    assert not score.notices


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("K:C\nC4|\n\nD4|", "line 8: an empty line"),
        ("K:C\n\nC4|", "line 7: an empty line"),
        ('K:C\nC"Am DEF|', "line 7: a quotation mark"),
        ("K:C\n_3/2D4|", "line 7: microtones"),
        ("K:g\nF4|", "line 6: a key"),
        ("K:C\nF4|[K:bbm]F4|", "line 7: a key"),
    ],
)
def test_what_would_lose_or_change_notes_is_refused(abc, body, fault):
    with pytest.raises(InputError, match=fault):
        abc(body)


@pytest.mark.parametrize("bar", ["♯C4|", "C 2 D2|"])
def test_stray_signs_get_a_notice(abc, bar):
    (notice,) = abc(f"K:C clef=bass\nC4|[K:bass]\n{bar}\n").notices
    assert notice.endswith("ignored (line 8).")
