"""From WAV file to finished row, on one thread: all of timbrel's descriptors against Essentia.

    pip install -r benchmarks/requirements/essentia.txt
    python benchmarks/descriptors.py

The peer is one streaming network, built once and reset for each file, in which every descriptor
shares one spectrum. It runs at 44.1 kHz with frames of 2048 and a hop of 882. The sounds are
synthetic tones with vibrato and breath noise, unless directories of real ones are given.
"""

import argparse
import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path

import essentia
import essentia.streaming as es
import numpy as np
import soundfile
from threadpoolctl import threadpool_limits

from timbrel import audio, describe
from timbrel.audio.conversion import convert_to_mono
from timbrel.audio.discovery import find_sounds
from timbrel.descriptors import sets
from timbrel.descriptors.essid.frames import essid_frames
from timbrel.descriptors.frames import analyse
from timbrel.descriptors.pooling import pool
from timbrel.dsp.allocator import tune_allocator
from timbrel.dsp.grid import RATE_HZ

FILE_RATE_HZ = 44_100
KINDS = {"notes": (40, 2.4), "solos": (4, 30.0)}  # file count, and duration in seconds
FORMATS = [("wav", FILE_RATE_HZ), ("mp3", FILE_RATE_HZ), ("wav", 48_000), ("wav", 96_000)]


class EssentiaExtractor:
    def __init__(self):
        self.pool = essentia.Pool()
        self.loader = es.MonoLoader(sampleRate=FILE_RATE_HZ)
        cutter, window = es.FrameCutter(frameSize=2048, hopSize=882), es.Windowing(type="hann")
        spectrum = es.Spectrum(size=2048)
        self.loader.audio >> cutter.signal
        cutter.frame >> window.frame
        window.frame >> spectrum.frame
        for algorithm_class in (es.ZeroCrossingRate, es.Energy):
            self.collect_outputs(self.connect_inputs(algorithm_class(), cutter.frame))
        for algorithm_class in (
            es.MFCC,
            es.BarkBands,
            es.Decrease,
            es.RollOff,
            es.Flux,
            es.Flatness,
            es.Crest,
        ):
            self.collect_outputs(
                self.connect_inputs(algorithm_class(), spectrum.spectrum),
                skip=("bands",) * (algorithm_class is es.MFCC),
            )
        self.collect_outputs(self.connect_inputs(es.Centroid(), spectrum.spectrum))
        moments = self.connect_inputs(es.CentralMoments(), spectrum.spectrum)
        self.collect_outputs(self.connect_inputs(es.DistributionShape(), moments.centralMoments))
        pitch = self.collect_outputs(
            self.connect_inputs(es.PitchYinFFT(frameSize=2048), spectrum.spectrum)
        )
        peaks = self.connect_inputs(es.SpectralPeaks(minFrequency=20), spectrum.spectrum)
        partials = self.connect_inputs(
            es.HarmonicPeaks(), peaks.frequencies, peaks.magnitudes, pitch.pitch
        )
        for algorithm_class in (es.Inharmonicity, es.OddToEvenHarmonicEnergyRatio, es.Tristimulus):
            self.collect_outputs(
                self.connect_inputs(
                    algorithm_class(), partials.harmonicFrequencies, partials.harmonicMagnitudes
                )
            )

    @staticmethod
    def connect_inputs(algorithm, *sources):
        for name, source in zip(algorithm.inputNames(), sources, strict=True):
            source >> getattr(algorithm, name)
        return algorithm

    def collect_outputs(self, algorithm, skip=()):
        for name in algorithm.outputNames():
            target = None if name in skip else (self.pool, f"{algorithm.name()}.{name}")
            getattr(algorithm, name) >> target
        return algorithm

    def __call__(self, path):
        self.pool.clear()
        self.loader.configure(filename=str(path), sampleRate=FILE_RATE_HZ)
        essentia.reset(self.loader)
        essentia.run(self.loader)
        frames = np.column_stack([self.pool[name] for name in self.pool.descriptorNames()])
        return np.concatenate([frames.mean(axis=0), frames.std(axis=0)])


def describe_with_timbrel(path):
    return describe(*audio.read(path))


def pool_windows(samples, names):
    frames = analyse(samples, RATE_HZ, names)
    starts_s = np.arange(0, frames.end_s - 1, 0.25)
    return pool(frames, np.column_stack([starts_s, starts_s + 1]), names)


def synthesize_notes(rng, duration_s):
    """Return consecutive notes of up to 2.4 s each, lasting at least ``duration_s``."""
    notes = []
    while sum(map(len, notes)) < duration_s * FILE_RATE_HZ:
        times_s = np.arange(round(FILE_RATE_HZ * (2.4 if duration_s < 3 else 0.5))) / FILE_RATE_HZ
        f0_hz = 55 * 2 ** rng.uniform(0, 4.5)
        phase = 2 * np.pi * f0_hz * (times_s + 0.0003 * np.sin(2 * np.pi * 5.5 * times_s))
        note = sum(np.sin(h * phase) / h for h in range(1, min(int(15_000 / f0_hz), 30)))
        note += rng.normal(0, 0.02, len(note))
        notes.append(0.2 * note * np.minimum(times_s / 0.03, 1) * np.exp(-times_s / 2))
    return np.concatenate(notes)


def write_sounds(directory, kind, source, suffix="wav", rate_hz=FILE_RATE_HZ):
    count, duration_s = KINDS[kind]
    rng = np.random.default_rng(0)
    if source:
        source_paths = rng.permutation(find_sounds(source))[:count]
        sounds = [audio.read(path, rate_hz=FILE_RATE_HZ, end_s=30)[0] for path in source_paths]
    else:
        sounds = [synthesize_notes(rng, duration_s) for _ in range(count)]
    paths = [Path(directory, f"{kind}{index}.{suffix}") for index in range(len(sounds))]
    for path, samples in zip(paths, sounds, strict=True):
        soundfile.write(path, convert_to_mono(samples, FILE_RATE_HZ, rate_hz), rate_hz)
    return paths


def time_interleaved(functions, inputs, rounds=5):
    """Return each function's CPU time in ms: the minimum over ``rounds``, averaged over inputs."""
    times_ms = np.zeros((rounds, len(functions), len(inputs)))
    for round_index, function_index, index in np.ndindex(times_ms.shape):
        start_s = time.process_time()
        functions[function_index](inputs[index])
        times_ms[round_index, function_index, index] = 1000 * (time.process_time() - start_s)
    return times_ms.min(axis=0).mean(axis=1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for kind in KINDS:
        parser.add_argument(f"--{kind}", type=Path, metavar="DIRECTORY", help=f"real {kind} to use")
    sources = vars(parser.parse_args())
    tune_allocator()  # as the commands do
    essentia.log.infoActive = essentia.log.warningActive = False
    peer = EssentiaExtractor()
    with tempfile.TemporaryDirectory() as directory, threadpool_limits(1):
        for kind, (suffix, rate_hz) in product(KINDS, FORMATS):
            paths = write_sounds(directory, kind, sources[kind], suffix, rate_hz)
            timbrel_ms, peer_ms = time_interleaved([describe_with_timbrel, peer], paths)
            print(
                f"{kind}, {suffix} at {rate_hz} Hz: timbrel {timbrel_ms:.1f} ms for"
                f" {len(describe_with_timbrel(paths[0]))} values, Essentia {peer_ms:.1f} ms for"
                f" {len(peer(paths[0]))}, ratio {peer_ms / timbrel_ms:.1f}"
            )
        solos = [audio.read(path, rate_hz=RATE_HZ)[0] for path in paths]
        subsets = {
            "full set": sets.FULL,
            "no harmonic family": sets.NON_HARMONIC,
            "MFCC and loudness pattern": sets.GROUPS["spectral.mfcc"]
            + sets.GROUPS["perceptual.specific_loudness"],
        }
        times_ms = time_interleaved(
            [partial(pool_windows, names=names) for names in subsets.values()], solos
        )
        for label, time_ms in zip(subsets, times_ms, strict=True):
            print(f"a solo's windows, {label}: {time_ms:.1f} ms, ratio {times_ms[0] / time_ms:.1f}")
        (essid_ms,) = time_interleaved([partial(essid_frames, sample_rate_hz=RATE_HZ)], solos)
        print(f"a solo's frames, Essid's set: {essid_ms:.1f} ms")
