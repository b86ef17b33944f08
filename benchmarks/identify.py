"""From a directory of files to their labels, on one thread: timbrel against librosa and an SVM.

    python benchmarks/identify.py DIRECTORY [--hour]

The peer tracks no pitch, and its SVM labels all the files in one call. It runs twice: with each
statistic taken from the samples, as librosa's examples do, and tuned, with one spectrogram for all.
Start-up is in no ratio; the whole command is timed separately, on one file. With --hour it also
classifies an hour of the same sounds.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

import librosa
import numpy as np
import soundfile
from librosa import feature
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from timbrel import Recognizer, audio
from timbrel.audio.discovery import find_sounds

MAX_FILE_COUNT = 200
COMMAND = [sys.executable, "-c", "from timbrel.cli import main; main()", "identify"]


def extract_librosa_features(path, tuned=True):
    samples, _ = librosa.effects.trim(librosa.load(path)[0])
    inputs = {"S": np.abs(librosa.stft(samples))} if tuned else {"y": samples}
    mel = feature.melspectrogram(**({"S": inputs["S"] ** 2} if tuned else inputs))
    centroid = feature.spectral_centroid(**inputs)
    frames = np.vstack(
        [
            feature.mfcc(S=librosa.power_to_db(mel)),
            centroid,
            feature.spectral_bandwidth(**inputs, centroid=centroid),
            feature.spectral_contrast(**inputs),
            feature.spectral_flatness(**inputs),
            feature.spectral_rolloff(**inputs),
            feature.rms(**inputs),
            feature.zero_crossing_rate(samples),
        ]
    )
    return np.concatenate([frames.mean(axis=1), frames.std(axis=1)])


def measure_cpu_time(function):
    """Return the minimum CPU time in seconds of three runs."""
    times_s = []
    for _ in range(3):
        start_s = time.process_time()
        function()
        times_s.append(time.process_time() - start_s)
    return min(times_s)


def time_command(path):
    """Run the command; return its wall time and CPU time."""
    before, start_s = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([*COMMAND, path], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start_s, sum(after[:2]) - sum(before[:2])


def time_one_hour(files):
    with tempfile.TemporaryDirectory() as directory:
        with soundfile.SoundFile(Path(directory, "hour.wav"), "w", 44_100, 1) as sound:
            for samples in cycle(audio.read(file, rate_hz=44_100)[0] for file in files):
                sound.write(samples)
                if sound.frames >= 3600 * sound.samplerate:
                    break
        _, cpu_time_s = time_command(sound.name)
    peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10
    print(f"an hour: {cpu_time_s:.1f} s of CPU, {peak_mb} MB peak memory")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--hour", action="store_true")
    arguments = parser.parse_args()
    files = find_sounds(arguments.directory)
    files = files[:: -(-len(files) // MAX_FILE_COUNT)]
    wall_s, cpu_time_s = min(time_command(files[0]) for _ in range(3))
    print(f"timbrel identify on one file: {wall_s:.2f} s, {cpu_time_s:.2f} s of CPU")
    if arguments.hour:
        time_one_hour(files)
    with threadpool_limits(1):
        recognizer = Recognizer.load()
        peer = make_pipeline(StandardScaler(), SVC())
        labels = np.arange(len(files)) % len(recognizer.classes_)  # only its speed matters
        peer.fit([extract_librosa_features(file) for file in files], labels)
        timbrel_s = measure_cpu_time(lambda: recognizer.predict(files))
        times_s = {
            "decoding alone": measure_cpu_time(lambda: [audio.read(file) for file in files]),
            "timbrel": timbrel_s,
            "librosa + SVM": measure_cpu_time(
                lambda: peer.predict([extract_librosa_features(f, False) for f in files])
            ),
            "librosa + SVM, tuned": measure_cpu_time(
                lambda: peer.predict([extract_librosa_features(f) for f in files])
            ),
        }
    for name, time_s in times_s.items():
        print(
            f"{name:21} {1000 * time_s / len(files):4.1f} ms per file, "
            f"ratio {time_s / timbrel_s:.1f}"
        )
