"""The samples behind a preset of a SoundFont 2 bank, or of an SF3 bank, whose samples are Ogg."""

import io
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import soundfile

from timbrel.datasets.starter.synthesis import Sample

_BAG = np.dtype([("generator", "<u2"), ("modulator", "<u2")])
_GENERATOR = np.dtype([("kind", "<u2"), ("amount", "<i2")])
_RECORDS = {
    b"phdr": np.dtype(
        [("name", "S20"), ("program", "<u2"), ("bank", "<u2"), ("bag", "<u2"), ("unused", "V12")]
    ),
    b"inst": np.dtype([("name", "S20"), ("bag", "<u2")]),
    b"shdr": np.dtype(
        [
            ("name", "S20"),
            *((name, "<i4") for name in ("start", "end", "loop_start", "loop_end", "rate_hz")),
            ("key", "u1"), ("cents", "i1"), ("link", "<u2"), ("type", "<u2"),
        ]
    ),
    b"pbag": _BAG, b"ibag": _BAG, b"pgen": _GENERATOR, b"igen": _GENERATOR,
}  # fmt: skip
# Generator numbers and sample types, as the SoundFont 2.01 specification gives them
_LOOP_START, _LOOP_END, _INSTRUMENT, _COARSE_TUNE, _FINE_TUNE = 2, 3, 41, 51, 52
_KEYS, _SAMPLE, _MODES, _ROOT_KEY = 43, 53, 54, 58
_RIGHT, _OGG = 2, 16


class SoundFont:
    """A bank held in memory. Only checksummed banks are read, so the bytes are trusted."""

    def __init__(self, data: bytes) -> None:
        chunks = dict(_iterate_chunks(memoryview(data)))
        self._sound = chunks[b"smpl"]
        self._tables = {name: np.frombuffer(chunks[name], kind) for name, kind in _RECORDS.items()}

    def read_samples(self, program: int) -> list[Sample]:
        """Return each sample of a General MIDI program, counted from 0; of a pair, the left."""
        presets = self._tables[b"phdr"][:-1]
        (preset,) = np.flatnonzero((presets["program"] == program) & (presets["bank"] == 0))
        uses = defaultdict(list)
        for layer in self._iterate_zones(b"phdr", b"pbag", b"pgen", int(preset), _INSTRUMENT):
            for zone in self._iterate_zones(b"inst", b"ibag", b"igen", layer[_INSTRUMENT], _SAMPLE):
                if not self._tables[b"shdr"][zone[_SAMPLE]]["type"] & _RIGHT:
                    uses[zone[_SAMPLE]].append(self._read_sample(zone))
        return [
            min(use, key=lambda sample: abs(sample.pitch - sample.root)) for use in uses.values()
        ]

    def _iterate_zones(
        self, owners: bytes, bags: bytes, generators: bytes, owner: int, link: int
    ) -> Iterator[dict[int, int]]:
        """Yield the generators of each zone that has a ``link``, over those of the global zone."""
        global_zone: dict[int, int] = {}
        for bag in range(*self._tables[owners]["bag"][owner : owner + 2]):
            first, last = self._tables[bags]["generator"][bag : bag + 2]
            zone = dict(self._tables[generators][first:last].tolist())
            if link in zone:
                yield global_zone | zone
            else:
                global_zone = zone

    def _read_sample(self, zone: dict[int, int]) -> Sample:
        header = self._tables[b"shdr"][zone[_SAMPLE]].tolist()
        name, start, end, loop_start, loop_end, rate_hz, key, cents, _, kind = header
        if kind & _OGG:
            samples, _ = soundfile.read(io.BytesIO(self._sound[start:end]), dtype="float32")
        else:
            samples = np.frombuffer(self._sound[2 * start : 2 * end], "<i2") / np.float32(2**15)
            loop_start, loop_end = loop_start - start, loop_end - start
        loop = (
            loop_start + zone.get(_LOOP_START, 0),
            min(loop_end + zone.get(_LOOP_END, 0), len(samples)),
        )
        root = zone[_ROOT_KEY] if zone.get(_ROOT_KEY, -1) >= 0 else key
        highest, lowest = divmod(zone.get(_KEYS, 127 << 8), 1 << 8)
        return Sample(
            name.partition(b"\0")[0].decode("latin-1").strip(),
            samples,
            rate_hz,
            root - zone.get(_COARSE_TUNE, 0) - (zone.get(_FINE_TUNE, 0) + cents) / 100,
            range(lowest, highest + 1),
            loop if zone.get(_MODES, 0) & 1 and 0 <= loop[0] < loop[1] else None,
        )


def _iterate_chunks(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """Yield the leaves of a RIFF tree. SF3 writers leave out the padding, so none is skipped."""
    while len(data) >= 8:
        name, size = bytes(data[:4]), int.from_bytes(data[4:8], "little")
        if name in (b"RIFF", b"LIST"):
            yield from _iterate_chunks(data[12 : 8 + size])
        else:
            yield name, data[8 : 8 + size]
        data = data[8 + size :]
