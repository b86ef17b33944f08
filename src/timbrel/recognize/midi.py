"""Encode a transcription as a standard MIDI file."""

import io

import mido
import pandas as pd

from timbrel.taxonomy import get_instrument_traits

_CHANNELS = [channel for channel in range(16) if channel != 9]  # 9 is for drums
_TICKS_PER_BEAT = 500  # at the default 120 beats a minute, a tick is a millisecond


def encode_midi_file(notes: pd.DataFrame) -> bytes:
    """Return the bytes of a MIDI file that has a named track for each instrument.

    ``notes`` needs the columns ``start_s``, ``end_s``, ``midi`` and ``instrument``.
    """
    file = mido.MidiFile(ticks_per_beat=_TICKS_PER_BEAT, charset="utf-8")
    for track_index, (instrument, track_notes) in enumerate(notes.groupby("instrument")):
        channel, track = _CHANNELS[track_index % len(_CHANNELS)], file.add_track(str(instrument))
        program = get_instrument_traits(str(instrument)).midi_program
        track.append(mido.Message("program_change", channel=channel, program=program))
        events = sorted(  # at the same tick, "note_off" sorts first
            (round(1000 * time_s), message_type, int(midi))
            for column, message_type in (("start_s", "note_on"), ("end_s", "note_off"))
            for time_s, midi in zip(track_notes[column], track_notes["midi"], strict=True)
        )
        previous_tick = 0
        for tick, message_type, midi in events:
            track.append(
                mido.Message(message_type, channel=channel, note=midi, time=tick - previous_tick)
            )
            previous_tick = tick
    if not file.tracks:
        file.add_track()
    buffer = io.BytesIO()
    file.save(file=buffer)
    return buffer.getvalue()
