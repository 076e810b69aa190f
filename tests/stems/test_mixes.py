import numpy as np
import pytest

from mirplug import RATE, read
from tests.stems.sounds import clicks, melody, write

LINES = {
    "Flute": [84, 83, 81, 79, 81, 83, 84, 86],
    "Oboe": [76, 77, 0, 74, 72, 71],
    "Violin": [67, 69, 71, 72, 74, 69, 67, 65, 64, 62],
    "Viola": [60, 57, 59, 55, 58],
    "Cello": [48, 43, 45, 41],
}


def band(folder, names=LINES, rate=RATE):
    for name in names:
        write(folder, f"{name}.wav", melody(LINES[name]))
    return [melody(LINES[name], rate) for name in names]


def assert_left_out(folder, *names, voices=LINES):
    stems = read(folder)
    assert set(stems.voices) == set(voices)
    assert [notice.partition(" is left out: it is a mix")[0] for notice in stems.notices] == [
        *names
    ]


@pytest.mark.parametrize("size", [2, 3, 5])
def test_a_sum_is_left_out_though_it_is_not_named_as_a_mix(tmp_path, size):
    names = list(LINES)[:size]
    write(tmp_path, "Schubert 9.wav", sum(band(tmp_path, names)))
    assert_left_out(tmp_path, "Schubert 9.wav", voices=names)


def test_a_panned_and_balanced_mix_at_another_rate(tmp_path):
    pans = np.array([[0.9, 0.1], [0.2, 0.5], [1, 0], [0.3, 0.3], [0, 1.2]])
    write(tmp_path, "all.flac", np.transpose(band(tmp_path, rate=48_000)) @ pans, 48_000)
    assert_left_out(tmp_path, "all.flac")


def test_a_mastered_mix(tmp_path):
    total = sum(band(tmp_path))
    room = np.random.default_rng(0).normal(size=8000) * np.logspace(0, -3, 8000)
    wet = np.fft.irfft(np.fft.rfft(total, 1 << 17) * np.fft.rfft(room, 1 << 17))[: len(total)]
    write(tmp_path, "all.wav", 0.9 * np.tanh(2 * (total + 0.5 * wet / np.linalg.norm(room))))
    assert_left_out(tmp_path, "all.wav")


def test_a_mix_with_the_click_in_it(tmp_path):
    click = clicks(np.arange(0, 4, 0.5), 4)
    write(tmp_path, "click.wav", click)
    write(tmp_path, "all.wav", 0.5 * (sum(band(tmp_path)) + click))
    assert_left_out(tmp_path, "all.wav")


@pytest.mark.parametrize(
    ("prefix", "name", "is_voice"),
    [
        ("", "07_Vln. II", True),
        ("", "Horn in F solo", True),
        ("", "v2", True),
        ("", "Ondes voice", True),
        ("Sym5_", "Bassoon", True),
        ("Violin concerto ", "Bassoon", True),
        ("Violin concerto ", "1806", False),
        ("", "Horn concerto", False),
        ("", "K550", False),
    ],
)
def test_a_name_overrules_the_sound_of_a_sum(tmp_path, prefix, name, is_voice):
    sounds = {voice: melody(pitches) for voice, pitches in LINES.items()}
    for voice, sound in (sounds | {name: sum(sounds.values())}).items():
        write(tmp_path, f"{prefix}{voice}.wav", sound)
    stems = read(tmp_path)
    assert (prefix + name in stems.voices) == is_voice
    (notice,) = stems.notices
    assert ("is kept" if is_voice else 'add "voice" to its name') in notice


def test_a_tone_whose_partials_are_the_other_voices(tmp_path):
    low, high = (0.2 * np.sin(2 * np.pi * f * np.arange(4 * RATE) / RATE) for f in (220, 440))
    for name, sound in {"a": low, "b": high, "c": low + high / 2}.items():
        write(tmp_path, f"{name}.wav", sound)
    assert list(read(tmp_path).voices) == ["a", "b", "c"]


def test_two_mixes(tmp_path):
    sounds = band(tmp_path)
    write(tmp_path, "all.wav", sum(sounds))
    write(tmp_path, "strings.wav", sum(sounds[2:]))
    assert_left_out(tmp_path, "all.wav", "strings.wav")


def test_two_balances_of_one_mix(tmp_path):
    sounds = np.array(band(tmp_path))
    write(tmp_path, "take 1.wav", sounds.sum(axis=0))
    write(tmp_path, "take 2.wav", [1, 0.7, 1.2, 1, 0.8] @ sounds)
    assert_left_out(tmp_path, "take 1.wav", "take 2.wav")


def test_a_mix_of_stems_that_double_each_other(tmp_path):
    sounds = band(tmp_path)
    write(tmp_path, "Bass.wav", sounds[-1])
    write(tmp_path, "all.wav", sum(sounds) + sounds[-1])
    assert_left_out(tmp_path, "all.wav", voices=[*LINES, "Bass"])


@pytest.mark.parametrize(
    "doubling",
    [
        pytest.param(lambda sounds: sounds[2], id="the very same waveform"),
        pytest.param(lambda sounds: sounds[2] + sounds[3], id="divided between two lines"),
        pytest.param(
            lambda sounds: np.concatenate([np.array_split(s, 5)[i] for i, s in enumerate(sounds)]),
            id="each line in turn",
        ),
    ],
)
def test_a_doubling_is_no_mix(tmp_path, doubling):
    write(tmp_path, "Violin 2.wav", doubling(band(tmp_path)))
    assert_left_out(tmp_path, voices=[*LINES, "Violin 2"])


@pytest.mark.parametrize("seed", range(6))
def test_synthesizers_locked_to_one_line_are_no_mix(tmp_path, seed):
    rng = np.random.default_rng(seed)
    phase = 2 * np.pi * np.cumsum(np.repeat([131, 147, 165, 196], RATE)) / RATE
    for name in LINES:
        partials = np.arange(1, 5) * 2 ** rng.integers(1 + seed % 3)
        write(tmp_path, f"{name}.wav", np.sin(np.outer(phase, partials)) @ rng.uniform(0, 0.2, 4))
    assert_left_out(tmp_path)


@pytest.mark.parametrize("shared", [0.5, 0.9, 1])
def test_a_tutti_in_unison_is_no_mix(tmp_path, shared):
    end = round(shared * 4 * RATE)
    for name, pitches in LINES.items():
        write(tmp_path, f"{name}.wav", np.r_[melody(LINES["Viola"])[:end], melody(pitches)[end:]])
    assert_left_out(tmp_path)


@pytest.mark.parametrize(
    ("name", "is_voice"),
    [
        ("00 Mix", False),
        ("Schubert9_FullMix", False),
        ("Horn mix", True),
        ("MASTER_v2", False),
        ("Mixed choir", True),
        ("Concert master", True),
    ],
)
def test_a_mix_is_also_known_by_name(tmp_path, name, is_voice):
    band(tmp_path)
    write(tmp_path, f"{name}.wav", melody([50, 52, 54]))
    stems = read(tmp_path)
    assert (name in stems.voices) == is_voice
    assert bool(stems.notices) != is_voice
