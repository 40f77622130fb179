import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.io import wavfile
from scipy.signal import lfilter, oaconvolve, resample, resample_poly

RATE = 16000
FILES = ["cancel-echo", "--far", "far.wav", "--mic", "mic.wav", "--out", "out.wav"]


def babble(seconds=4, seed=0):
    random = np.random.default_rng(seed)
    size = int(seconds * RATE)
    levels = np.interp(np.arange(size), np.arange(0, size, 1600), random.uniform(0, 1, -(-size // 1600)) ** 3)
    return 0.05 * levels * lfilter([1, 2, 1], [1, -0.3], random.normal(size=size))


def echo_of(far, delay=320):
    return 0.6 * np.roll(far, delay) - 0.2 * np.roll(far, delay + 90)


def save(thalweg, name, sound, rate=RATE):
    wavfile.write(
        thalweg.folder / name, rate, np.clip(np.round(sound * 32768), -32768, 32767).astype(np.int16)
    )


def load(path):
    return wavfile.read(path)[1] / 32768


def reduction(before, after):
    half = len(before) // 2
    return 10 * np.log10((before[half:] ** 2).sum() / ((after[half:] ** 2).sum() + 1e-12))


@pytest.fixture
def mic(thalweg):
    save(thalweg, "far.wav", babble())
    save(thalweg, "mic.wav", echo_of(babble()))
    return load(thalweg.folder / "mic.wav")


@pytest.mark.parametrize("method", ["auto", "lms", "nlms"])
def test_each_method_removes_the_echo_and_finds_its_delay(thalweg, mic, method):
    report = thalweg.json(*FILES, "--method", method, "--tail-ms", 32, "--no-suppress")
    assert reduction(mic, load(thalweg.folder / "out.wav")) > 15
    assert report["delay_ms"] == pytest.approx(20, abs=0.1)
    assert report["trouble"] == "none"
    assert report["echo_reduction_db"] > 6


@pytest.mark.parametrize("name", ["mic.wav", "far.wav"])
def test_a_cut_off_file_is_used_as_far_as_it_goes_and_named(thalweg, mic, name):
    assert thalweg.json(*FILES)["notes"] == []
    path = thalweg.folder / name
    cut = path.read_bytes()[: 44 + 2 * RATE]
    path.write_bytes(cut)
    note = f"The sound in {name} is cut off: it ends after 1.000 s, but its header promises 4.000 s."
    assert thalweg.json(*FILES)["notes"] == [note]
    assert len(load(thalweg.folder / "out.wav")) == (RATE if name == "mic.wav" else len(mic))
    path.write_bytes(cut[:40] + b"\xff\xff\xff\xff" + cut[44:])  # As written to a pipe.
    assert thalweg.json(*FILES)["notes"] == []


def test_a_longer_stereo_far_end_at_another_rate_serves_two_microphones(thalweg):
    far = babble(5)
    faster = resample_poly(far, 441, 160)
    save(thalweg, "far.wav", np.c_[faster, faster], 44100)
    mic = np.c_[echo_of(far), echo_of(far, 4000)][:63001]
    save(thalweg, "mic.wav", mic)
    report = thalweg.json(*FILES, "--no-suppress", "--plot", "plot.svg")
    rate, out = wavfile.read(thalweg.folder / "out.wav")
    assert (rate, out.shape, out.dtype) == (RATE, mic.shape, np.int16)
    assert reduction(mic, out / 32768) > 20
    assert [channel["delay_ms"] for channel in report["channels"]] == pytest.approx([20, 250], abs=0.1)
    assert "Learned echo path, channel 2" in "".join(
        ElementTree.parse(thalweg.folder / "plot.svg").getroot().itertext()
    )


def test_a_dead_first_microphone_is_named(thalweg, mic):
    save(thalweg, "mic.wav", np.c_[0 * mic, mic])
    report = thalweg.json(*FILES)
    assert report["message"].startswith("Channel 1 of 2: ")
    assert [channel["trouble"] for channel in report["channels"]] == ["silent_mic", "none"]


def test_far_channels_in_opposite_phase_are_named(thalweg, mic):
    save(thalweg, "far.wav", np.c_[babble(), -babble()])
    assert "channels cancel each other" in thalweg.json(*FILES)["message"]


def test_the_voice_after_a_short_far_end_lines_up_exactly(thalweg, mic):
    save(thalweg, "far.wav", babble()[:RATE])
    thalweg.json(*FILES)
    assert np.array_equal(load(thalweg.folder / "out.wav")[3 * RATE :], mic[3 * RATE :])


def test_a_late_reference_is_named_and_the_advice_mends_it(thalweg, mic):
    save(thalweg, "far.wav", np.r_[np.zeros(4000), babble()])
    report = thalweg.json(*FILES)
    assert report["trouble"] == "late_reference"
    shift = report["message"].split()[-2]
    assert thalweg.json(*FILES, "--far-shift-ms", shift)["echo_reduction_db"] > 10


def test_a_rate_past_the_limit_is_named_and_the_output_clips_without_wrapping(thalweg, mic):
    report = thalweg.json(*FILES, "--method", "lms", "--rate", 50, "--tail-ms", 32, "--no-suppress")
    assert report["trouble"] == "unstable_rate"
    out = load(thalweg.folder / "out.wav")
    assert (out.min(), out.max()) == (-1, 32767 / 32768)
    advised = report["message"].split()[-1].rstrip(".")
    assert thalweg.json(*FILES, "--method", "lms", "--rate", advised, "--tail-ms", 32)["trouble"] == "none"


def test_the_name_of_the_output_picks_its_container(thalweg, mic):
    thalweg.json(*FILES[:-1], "out.flac")
    assert (thalweg.folder / "out.flac").read_bytes().startswith(b"fLaC")
    assert "cannot hold" in thalweg.error(*FILES[:-1], "out.ogg")
    assert not (thalweg.folder / "out.ogg").exists()


def test_sound_can_be_piped_in_and_out(thalweg, mic):
    thalweg.json(*FILES)
    words = [thalweg.program, *FILES[:4], "-", "--out", "-"]
    sound = (thalweg.folder / "mic.wav").read_bytes()
    piped = subprocess.run(words, cwd=thalweg.folder, input=sound, capture_output=True, check=True)
    assert piped.stdout == (thalweg.folder / "out.wav").read_bytes()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--tail-ms", 0], "from 1 to 2000 ms"),
        (["--method", "rls"], "auto, lms and nlms"),
        (["--rate", 0.1], "needs the method lms or nlms"),
        (["--plot", "mic.wav"], "would overwrite"),
    ],
)
def test_bad_options_are_refused(thalweg, mic, words, cause):
    assert cause in thalweg.error(*FILES, *words)


def test_bad_files_are_named_and_the_old_output_is_kept(thalweg, mic):
    (thalweg.folder / "out.wav").write_text("old")
    save(thalweg, "mic.wav", mic, 96000)
    assert "not 96000" in thalweg.error(*FILES)
    save(thalweg, "mic.wav", mic[:0])
    assert "holds no sound" in thalweg.error(*FILES)
    (thalweg.folder / "mic.wav").write_text("not a sound file at all")
    assert "mic.wav" in thalweg.error(*FILES)
    assert (thalweg.folder / "out.wav").read_text() == "old"


@pytest.mark.parametrize("ppm", [900, -800])
def test_a_fast_drift_is_caught_on_real_speech_in_a_real_room(thalweg, shared, ppm):
    audio, size = shared / "data/audio", 20 * RATE
    far = 0.5 * np.resize(np.concatenate([load(path) for path in sorted(audio.glob("speech/*axb*"))]), size)
    room = wavfile.read(audio / "rooms/living_room_openair.wav")[1].astype(float)
    echo = resample(oaconvolve(far, np.r_[np.zeros(640), room])[:size], round(size * (1 + ppm / 1e6)))
    save(thalweg, "far.wav", far)
    save(thalweg, "mic.wav", 0.04 * echo / echo.std())
    report = thalweg.json(*FILES, "--no-suppress")
    assert report["drift_ppm"] == pytest.approx(ppm, abs=10)
    assert reduction(load(thalweg.folder / "mic.wav"), load(thalweg.folder / "out.wav")) > 20


@pytest.mark.parametrize("name", ["double1", "double2", "double3", "moving1", "moving2", "nearonly"])
def test_the_near_voice_of_a_real_recording_survives(thalweg, shared, name):
    far, mic = (shared / f"data/audio/{name}_{end}.wav" for end in ("far", "mic"))
    energies = []
    for options in (["--no-suppress"], []):
        report = thalweg.json("cancel-echo", "--far", far, "--mic", mic, "--out", "out.wav", *options)
        assert (report["trouble"] == "no_echo") == (name == "nearonly")
        energies.append((load(thalweg.folder / "out.wav")[:160000].reshape(-1, 800) ** 2).sum(axis=1))
    recorded = (load(mic)[:160000].reshape(-1, 800) ** 2).sum(axis=1)
    # Loud stretches that the filter leaves alone are the near voice.
    voice = (energies[0] > recorded / 2) & (recorded > recorded.mean() / 3)
    assert voice.sum() > 15
    assert energies[1][voice].sum() > 0.75 * recorded[voice].sum()
