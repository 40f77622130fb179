"""Echo cancellation beside speexdsp and webrtc-audio-processing, each on one thread."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from harness import BUILD, Row, best_seconds, main, run_json, scratch, shared_data

# isort: split
import numpy as np
from numpy.typing import NDArray
from scipy.io import wavfile
from scipy.signal import oaconvolve, resample, resample_poly

sys.path.insert(0, str(BUILD / "python"))

from thalweg import EchoCanceller

Sound = NDArray[np.float64]
RECORDED_RATE = 16000
SPEEX_TAILS_MS = (128, 256)
WEBRTC_LEVELS = (0, 1, 2)


@dataclass
class Scene:
    far: Sound
    echo: Sound  # All that should go: in a real recording, its noise too.
    near: Sound  # All that should stay.
    rate: int = RECORDED_RATE

    def at(self, rate: int) -> "Scene":
        far, echo, near = (
            resample_poly(sound, rate, self.rate) for sound in (self.far, self.echo, self.near)
        )
        return Scene(far, echo, near, rate)


class Library:
    """Scenes from the public recordings, speech and room responses."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def load(self, name: str) -> Sound:
        return np.asarray(wavfile.read(self.folder / name)[1] / 32768)

    def speech(self, speaker: str, size: int) -> Sound:
        files = sorted((self.folder / "speech").glob(f"*_{speaker}_*"))
        return np.resize(np.concatenate([self.load(f"speech/{file.name}") for file in files]), size)

    def room(self, name: str, delay_ms: int = 30, drift_ppm: float = 0) -> Scene:
        size = 12 * RECORDED_RATE
        far = self.speech("aew", size) / 2
        response = np.pad(self.load(f"rooms/{name}.wav"), (delay_ms * RECORDED_RATE // 1000, 0))
        echo = oaconvolve(far, response)[:size]
        if drift_ppm:
            echo = np.resize(resample(echo, round(size * (1 + 1e-6 * drift_ppm))), size)
        noise = np.random.default_rng(0).normal(scale=2e-4, size=size)
        return Scene(far, 0.04 * echo / echo.std(), noise)

    def changed_room(self, before: str, after: str) -> Scene:
        first, second = self.room(before), self.room(after)
        moment = len(first.echo) // 3
        return replace(second, echo=np.concatenate([first.echo[:moment], second.echo[moment:]]))

    def recordings(self) -> list[Scene]:
        pairs = [(self.load(f"single{n}_far.wav"), self.load(f"single{n}_mic.wav")) for n in range(1, 5)]
        sizes = [min(map(len, pair)) for pair in pairs]
        return [Scene(far[:n], mic[:n], np.zeros(n)) for (far, mic), n in zip(pairs, sizes, strict=True)]

    def with_voice(self, scene: Scene) -> Scene:
        """Adds a voice as loud as the echo over the second half."""
        size = len(scene.echo)
        voice = np.pad(self.speech("axb", size // 2), (size - size // 2, 0))
        near = scene.near + voice * scene.echo.std() / voice[size // 2 :].std()
        headroom = min(1, 0.99 / abs(scene.echo + near).max())
        return replace(scene, echo=headroom * scene.echo, near=headroom * near)


def open_library() -> Library | None:
    shared = shared_data()
    if shared is None:
        print("Skipped: the recordings in ../shared are absent.", file=sys.stderr)
        return None
    return Library(shared / "data/audio")


def run(name: str, setting: int, rate: int, far: Sound, mic: Sound, repeats: int = 1) -> tuple[Sound, float]:
    files = [scratch() / f"echo_{part}.f32" for part in ("far", "mic", "out")]
    far.astype(np.float32).tofile(files[0])
    mic.astype(np.float32).tofile(files[1])
    seconds = run_json("echo_benchmark", name, setting, repeats, rate, *files)["seconds"]
    return np.fromfile(files[2], np.float32).astype(float), seconds


def removed_db(name: str, setting: int, scene: Scene) -> float:
    """Over the second half. Harm to the near sound counts as echo left, but a canceller's fixed delay and
    colouring, which show under a silent far end, do not."""
    mic, silence = scene.echo + scene.near, np.zeros_like(scene.far)
    cleaned, untouched, wanted = (
        run(name, setting, scene.rate, far, sound)[0][len(mic) // 2 :]
        for far, sound in ((scene.far, mic), (silence, mic), (silence, scene.near))
    )
    return float(10 * np.log10(np.sum((untouched - wanted) ** 2) / np.sum((cleaned - wanted) ** 2)))


def echo_row(work: str, scenes: list[Scene], suppress: bool, target: float | None = None) -> Row:
    peers = {"speexdsp": SPEEX_TAILS_MS, **({"webrtc": WEBRTC_LEVELS} if suppress else {})}
    scores = {
        name: [max(removed_db(name, setting, scene) for setting in settings) for scene in scenes]
        for name, settings in {"thalweg": (int(suppress),), **peers}.items()
    }
    note = "; ".join(f"{name} " + ", ".join(f"{db:.1f}" for db in row) for name, row in scores.items())
    left = {name: float(100 * 10 ** (-np.mean(row) / 10)) for name, row in scores.items()}
    return Row(
        f"Echo left, {work}", left.pop("thalweg"), left, target, "%", f"dB removed in each scene: {note}"
    )


def filter_alone() -> Iterator[Row]:
    if library := open_library():
        room, real = library.room("living_room_mit"), library.recordings()
        rooms = [
            room,
            library.with_voice(room),
            library.changed_room("living_room_openair", "living_room_mit"),
        ]
        hard = [
            library.room("auditorium_mit", 450),
            *(library.room("living_room_mit", 60, d) for d in (-300, 80)),
        ]
        yield echo_row("filter alone: one talker, two, a changed room", rooms, False, 4)
        yield echo_row("filter alone: four real recordings", real, False, 2)
        yield echo_row(
            "filter alone: the same under a near voice", list(map(library.with_voice, real)), False, 2
        )
        yield echo_row("filter alone: 450 ms late, drifts of −300 and 80 ppm", hard, False)
        yield echo_row("filter alone: the recordings at 48 kHz", [scene.at(48000) for scene in real], False)


def suppressor() -> Iterator[Row]:
    if library := open_library():
        real = library.recordings()
        voiced = list(map(library.with_voice, [library.room("living_room_mit"), *real]))
        yield echo_row("suppressor on: four real recordings", real, True)
        yield echo_row("suppressor on: a room and the recordings under a near voice", voiced, True, 1)


def speed() -> Iterator[Row]:
    if library := open_library():
        for rate in (16000, 48000):
            scenes = [scene.at(rate) for scene in library.recordings()]
            sound_seconds = sum(len(scene.far) for scene in scenes) / rate
            alone, speex, whole, webrtc = (
                sum(run(name, setting, rate, scene.far, scene.echo, 5)[1] for scene in scenes) / sound_seconds
                for name, setting in (("thalweg", 0), ("speexdsp", 256), ("thalweg", 1), ("webrtc", 1))
            )
            work = f"A second of sound at {rate // 1000} kHz"
            yield Row(
                f"{work}, filter alone", alone, {"speexdsp": speex}, 2, note="One thread, a tail of 256 ms"
            )
            yield Row(f"{work}, suppressor on", whole, {"webrtc": webrtc}, note="One thread")


def from_python() -> Iterator[Row]:
    """The peer is driven from C++, so only Thalweg pays for Python's calls."""
    if library := open_library():
        scene = library.recordings()[0].at(48000)
        frames = len(scene.far) // 480
        far, mic = (sound[: 480 * frames].astype(np.float32) for sound in (scene.far, scene.echo))

        def stream() -> None:
            canceller = EchoCanceller(48000)
            for played, heard in zip(far.reshape(frames, -1), mic.reshape(frames, -1), strict=True):
                canceller.process(played, heard)

        peers = {"webrtc": 100 * run("webrtc", 1, 48000, scene.far, scene.echo, 5)[1] / frames}
        work = "A second of sound at 48 kHz, suppressor on, Python's `EchoCanceller`"
        yield Row(
            work, 100 * best_seconds(stream, 5) / frames, peers, note="Calls of 10 ms; the peer from C++"
        )


if __name__ == "__main__":
    main(__file__, filter_alone, suppressor, speed, from_python)
