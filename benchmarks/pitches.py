"""Accuracy, speed and memory of `timbrel.pitches`, against basic-pitch.

    python benchmarks/pitches.py ENSEMBLES [--no-peer] [--memory]

ENSEMBLES is a directory of parts with an index.csv. Every choice of two or more annotated parts of
a piece is mixed and scored. Both systems start from the same WAV file, on one thread, with their
models loaded. The peer's requirements are in requirements/pitches.txt.
"""

import argparse
import io
import tempfile
import time
import tracemalloc
from collections import defaultdict
from contextlib import redirect_stdout
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from mir_eval.util import midi_to_hz
from threadpoolctl import threadpool_limits

import timbrel
from timbrel import audio
from timbrel.audio.conversion import convert_to_mono
from timbrel.dsp.grid import RATE_HZ
from timbrel.evaluate.multipitch import (
    MatchCounts,
    count_frame_matches,
    count_note_matches,
    merge_tracks,
)
from timbrel.polyphony.notes import find_notes
from timbrel.polyphony.pitches import stream_pitches

NOTE_COLUMNS = ["start_s", "end_s", "midi"]


def iterate_annotated_pieces(directory):
    """Yield the rows of each piece whose parts all have annotations, with their ``file``."""
    index = pd.read_csv(directory / "index.csv")
    index["file"] = [directory / path for path in index["path"]]
    for _, parts in index.groupby("piece"):
        if all(file.with_suffix(".notes.csv").exists() for file in parts["file"]):
            yield parts


def mix_files(files):
    sounds = [audio.read(file) for file in files]
    length = min(len(samples) for samples, _ in sounds)
    return sum(samples[:length] for samples, _ in sounds), sounds[0][1]


def read_annotations(files, kind):
    return [pd.read_csv(file.with_suffix(f".{kind}.csv")) for file in files]


def run_timbrel(path):
    """Return the CPU time of finding a file's pitches, those pitches, and its notes."""
    start_s = time.process_time()
    sound = audio.read(path)
    track = timbrel.pitches(*sound)
    cpu_time_s = time.process_time() - start_s
    notes = [(note.start_s, note.end_s, note.midi) for note in find_notes(*sound)]
    return cpu_time_s, track, pd.DataFrame(notes, columns=NOTE_COLUMNS)


def load_peer():
    """Return a function like `run_timbrel`. Only reading and the network are timed."""
    import onnxruntime
    from basic_pitch import ICASSP_2022_MODEL_PATH, inference, note_creation

    model, options = inference.Model(ICASSP_2022_MODEL_PATH), onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    model.model = onnxruntime.InferenceSession(str(ICASSP_2022_MODEL_PATH), options)

    def run_peer(path):
        start_s = time.process_time()
        with redirect_stdout(io.StringIO()):
            output = inference.run_inference(path, model)
        cpu_time_s = time.process_time() - start_s
        _, events = note_creation.model_output_to_notes(output, 0.5, 0.3, min_note_len=11)
        notes = pd.DataFrame([event[:3] for event in events], columns=NOTE_COLUMNS)
        start_s, end_s, midi = notes.to_numpy().T
        times_s = np.arange(0, soundfile.info(path).duration, 0.01)
        f0_hz = [midi_to_hz(midi[(start_s <= t) & (t < end_s)]) for t in times_s]
        return cpu_time_s, (times_s, f0_hz), notes

    return run_peer


def compare_systems(directory, systems, path):
    frames, notes, cpu_time_s, duration_s = (
        defaultdict(list),
        defaultdict(list),
        defaultdict(float),
        0,
    )
    for parts in iterate_annotated_pieces(directory):
        for voice_count in range(2, len(parts) + 1):
            for files in combinations(parts["file"], voice_count):
                soundfile.write(path, *mix_files(files), subtype="FLOAT")
                for system in [] if duration_s else systems.values():
                    system(path)  # warm up
                duration_s += soundfile.info(path).duration
                true_track = merge_tracks(read_annotations(files, "f0"))
                true_notes = pd.concat(read_annotations(files, "notes"))
                for name, system in systems.items():
                    cpu_s, track, predicted_notes = system(path)
                    cpu_time_s[name] += cpu_s
                    frames[name, voice_count].append(count_frame_matches(true_track, track))
                    notes[name, voice_count].append(count_note_matches(true_notes, predicted_notes))
    rows = {
        key: MatchCounts.sum_counts(frames[key]).compute_scores()
        | {"note_f_measure": MatchCounts.sum_counts(notes[key]).compute_scores()["f_measure"]}
        for key in sorted(frames)
    }
    print(pd.DataFrame(rows).T.rename_axis(["system", "voices"]).round(3))
    for name, cpu_s in cpu_time_s.items():
        ratio = cpu_s / cpu_time_s["timbrel"]
        print(
            f"{name}: {1000 * cpu_s / duration_s:.2f} ms per second of sound, "
            f"{ratio:.1f} x timbrel's"
        )


def measure_memory(directory, path):
    """Print the peak memory, beyond the result, for a short and a long file."""
    samples = convert_to_mono(
        *mix_files(next(iterate_annotated_pieces(directory))["file"]), RATE_HZ
    )
    for minutes in (2, 60):
        soundfile.write(path, np.resize(samples, minutes * 60 * RATE_HZ), RATE_HZ, "FLOAT")
        tracemalloc.start()
        result = stream_pitches(audio.blocks(path, RATE_HZ))
        result_bytes, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        print(
            f"{minutes} minutes: {(peak_bytes - result_bytes) / 1e6:.0f} MB"
            f" beyond a result of {len(result[0])} frames in {result_bytes / 1e6:.0f} MB"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ensembles", type=Path)
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--memory", action="store_true", help="also analyse an hour of sound")
    arguments = parser.parse_args()
    systems = {"timbrel": run_timbrel} | ({} if arguments.no_peer else {"basic-pitch": load_peer()})
    with threadpool_limits(1), tempfile.TemporaryDirectory() as temporary_directory:
        compare_systems(arguments.ensembles, systems, Path(temporary_directory, "mix.wav"))
        if arguments.memory:
            measure_memory(arguments.ensembles, Path(temporary_directory, "long.wav"))
