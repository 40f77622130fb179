"""Cancelling the echo of a loudspeaker, as the sound arrives."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from . import _core
from ._arrays import Floats, as_real
from ._core import Error
from ._display import Panel, Series, Shown, Table, shown

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

PCM_FULL_SCALE = {np.dtype(np.int16): 2.0**15, np.dtype(np.int32): 2.0**31}


@dataclass(kw_only=True, eq=False, repr=False)
class EchoReport(Shown):
    """How one microphone has fared so far."""

    message: str
    """How much was cancelled and, if little, why and what to do."""
    trouble: str | None
    """Why little was cancelled, such as "long_delay" or "clipping"."""
    echo_reduction_db: float
    """The microphone's power over the output's, while the far end played."""
    filter_reduction_db: float
    """The part of that which the adaptive filter made."""
    delay_ms: float | None
    drift_ppm: float | None
    rate: float | None
    rate_limit: float | None
    bad_samples: int
    clipped_share: float
    sample_rate: float
    path: Floats
    """The learned impulse response, from `path_start_ms` after the far end."""
    path_start_ms: float
    seconds_each: float
    """The three powers are mean squares over stretches of this length."""
    far_power: Floats
    mic_power: Floats
    out_power: Floats

    def _table(self) -> Table:
        figures = {
            name: getattr(self, name) for name in ("echo_reduction_db", "delay_ms", "drift_ppm", "rate_limit")
        }
        return [[name, shown(value, 3)] for name, value in figures.items() if value is not None]

    def _picture(self) -> str | None:
        powers = {"far end": self.far_power, "microphone": self.mic_power, "output": self.out_power}
        seconds = (np.arange(len(self.far_power)) + 0.5) * self.seconds_each
        levels = [Series(name, seconds, 10 * np.log10(power.clip(1e-10))) for name, power in powers.items()]
        lags = self.path_start_ms + 1000 * np.arange(len(self.path)) / self.sample_rate
        taps = Series("", lags, self.path.astype(np.float64))
        return _core.draw(
            "",
            [
                Panel("Levels", "time (s)", "dB of full scale", levels),
                Panel("Learned echo path", "time after the far end (ms)", "weight", [taps]),
            ],
        )


class EchoCanceller:
    """Removes the echo of a loudspeaker from one or more microphones.

    Args:
        sample_rate: From 8,000 to 48,000.
        channels: The number of microphones.
        method: auto picks its own steps, finds the delay and follows drift; lms and nlms are the
            textbook filters.
        tail_ms: How long an echo lasts; 256 by default.
        suppress: Whether to turn down the echo that the filter leaves.
        rate: The learning rate of lms or nlms.

    >>> far = np.random.default_rng(0).normal(0, 0.1, 32000)
    >>> mic = 0.5 * np.roll(far, 160)
    >>> canceller = EchoCanceller(16000)
    >>> clean = canceller.process(far, mic)
    >>> bool(clean[-8000:].std() < mic.std() / 100)
    True
    """

    def __init__(
        self,
        sample_rate: float,
        channels: int = 1,
        *,
        method: Literal["auto", "lms", "nlms"] = "auto",
        tail_ms: float | None = None,
        suppress: bool = True,
        rate: float | None = None,
    ) -> None:
        if channels < 1:
            raise Error(f"There must be at least one microphone, but channels is {channels}.")
        self._canceller = _core.Canceller(sample_rate, channels, method, tail_ms, bool(suppress), rate)
        self.sample_rate, self.channels = sample_rate, channels

    @property
    def latency(self) -> int:
        """The frames by which the output lags the microphone."""
        return self._canceller.latency()

    def process(self, far: ArrayLike, mic: ArrayLike) -> NDArray[Any]:
        """Takes the next stretch of sound, of any length, and returns the microphone's without the echo.

        `far` is what was sent to the loudspeaker. `mic` has a row for each of its samples, and a column
        for each microphone if there are several. Full scale is 1 for floats, and the whole range for int16
        and int32. The output has the shape of `mic`, and is float32 unless `mic` holds integers.
        """
        played, heard = _samples(far, "far"), _samples(mic, "mic")
        if played.ndim == 0 or played.shape[1:] not in ((), (1,)):
            raise Error(f"far must be one channel, but its shape is {played.shape}.")
        shape = (len(played), self.channels)
        if heard.shape != shape and (*heard.shape, 1) != shape:
            raise Error(
                f"mic must have the shape {shape}, as far and channels say, but it has {heard.shape}."
            )
        clean = self._canceller.process(played.ravel(), heard.ravel()).reshape(heard.shape)
        kind = getattr(mic, "dtype", None)
        if kind not in PCM_FULL_SCALE:
            return clean
        scale = PCM_FULL_SCALE[kind]
        return np.rint(clean.astype(np.float64) * scale).clip(-scale, scale - 1).astype(kind)

    def report(self, channel: int = 0) -> EchoReport:
        """How one microphone has fared so far."""
        if not 0 <= channel < self.channels:
            raise Error(f"channel must be from 0 to {self.channels - 1}, but it is {channel}.")
        return EchoReport(**self._canceller.report(channel), sample_rate=self.sample_rate)


def _samples(sound: ArrayLike, name: str) -> Floats:
    if isinstance(sound, np.ndarray) and sound.dtype.kind in "iu":
        if sound.dtype not in PCM_FULL_SCALE:
            raise Error(f"{name} must hold floats, int16 or int32, but it holds {sound.dtype.name}.")
        return (sound / PCM_FULL_SCALE[sound.dtype]).astype(np.float32)
    return as_real(sound, name).astype(np.float32, copy=False)
