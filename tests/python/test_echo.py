import numpy as np
import pytest
from thalweg import EchoCanceller, Error

RATE = 16000
FAR = np.random.default_rng(0).normal(0, 0.1, 3 * RATE)
MIC = 0.5 * np.r_[np.zeros(320), FAR[:-320]]


def test_the_echo_goes_and_its_delay_is_found():
    canceller = EchoCanceller(RATE)
    clean = canceller.process(FAR, MIC)
    assert clean[-RATE:].std() < MIC.std() / 100
    report = canceller.report()
    assert report.delay_ms == pytest.approx(20, abs=0.2)
    assert report.trouble is None
    assert "Learned echo path" in report.svg()


def test_how_the_sound_is_cut_changes_nothing():
    mics = np.asfortranarray(np.column_stack([MIC, -MIC]))
    canceller = EchoCanceller(RATE, 2)
    cuts = [0, 1, 777, 20000]
    pieces = map(canceller.process, np.split(FAR, cuts), np.split(mics, cuts))
    assert np.array_equal(np.vstack(list(pieces)), EchoCanceller(RATE, 2).process(FAR, mics))


def test_integer_samples_keep_their_scale_and_lag_by_the_latency():
    voice = (FAR * 32768).astype(np.int16)
    canceller = EchoCanceller(RATE, suppress=False)
    out = canceller.process(np.zeros_like(voice), voice)
    assert out.dtype == np.int16
    assert np.array_equal(out[canceller.latency :], voice[: -canceller.latency])


def test_bad_input_is_named():
    with pytest.raises(Error, match="100"):
        EchoCanceller(100)
    with pytest.raises(Error, match="mic must have the shape"):
        EchoCanceller(RATE).process(FAR, MIC[1:])
    with pytest.raises(Error, match="channel must be"):
        EchoCanceller(RATE).report(1)
