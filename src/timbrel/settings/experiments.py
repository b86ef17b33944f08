"""Settings of the experiments on notes, solos and mixes, and of the `robust` classifier."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from timbrel.settings.data import SettingsGroup

Seconds = Annotated[float, Field(ge=0.04, le=30)]
VoiceCount = Annotated[int, Field(ge=2, le=8)]


class NoteSettings(SettingsGroup):
    """The experiments on descriptors, controls and bad samples."""

    rounds: int = Field(5, ge=2)
    """Repetitions of each random split or contamination. Livshin used 20, later 50."""
    focus: str | None = None
    """The database for `normalization` and `outlier_removal`; by default the largest."""
    size_ratio: float = Field(1.4, ge=1)
    """The ratio between consecutive sizes of the scored descriptor sets; 1 scores every size."""
    control_epochs: PositiveInt = 500
    """The maximum epochs in `random_labels`, where training may not converge. Livshin used 4000."""
    audit_notes: PositiveInt = 40
    """The number of notes that are analysed again at another level, to audit the descriptors."""
    lengths_s: list[Annotated[float, Field(ge=0.1)]] = Field([0.1, 0.25, 0.5, 1.0], min_length=1)
    """The lengths to which notes are cut in `note_length`."""
    sco_rounds: PositiveInt = 50
    """Splits inside the SCO outlier remover."""
    planted_pct: float = Field(5, gt=0, le=10)
    """The bad notes of each kind that `contamination` inserts, as a percentage of the notes."""
    contaminate_focus: bool = False
    """Contaminate only the `focus` database, as Livshin did, instead of all databases merged."""


class EssidSettings(SettingsGroup):
    """The system of Essid et al. (2006), who leave the SVMs' settings unstated."""

    features: PositiveInt = 40
    """The number of features selected, one from each cluster."""
    training_frames: int = Field(default=6000, ge=100, le=12_000)
    """The maximum training frames, divided evenly among instruments and their sources."""
    decision_frames: PositiveInt = 249
    """Frames in one decision; 249 last 4 s."""
    cost: PositiveFloat = 1.0
    """The SVMs' C."""
    kernel_width: PositiveFloat = 1.0
    """The kernel is exp(-d / width), where d is the mean squared difference of z-scores."""
    distance: Literal["divergence", "bhattacharyya"] = "divergence"
    """The distance between instruments from which the automatic tree is built."""


class SoloSettings(SettingsGroup):
    """The experiments on solos."""

    window_s: Seconds = 1.0
    """The length of a window."""
    hop_s: Seconds = 0.25
    """The time from one window's start to the next one's."""
    windows_a_solo: PositiveInt = 120
    """The maximum windows taken from a solo, from its start."""
    other_windows_s: list[Seconds] = [0.25, 0.5, 1.25]
    """The lengths that `solos_window_size` compares with `window_s`."""
    training_windows: int = Field(default=150, ge=2)
    """The maximum training windows of one instrument, for Livshin's classifiers."""
    groups: int = Field(default=5, ge=2)
    """The number of groups of sources; unused if two solo databases share an instrument."""
    folds: int = Field(default=5, ge=2)
    """Folds of whole sources, where leaving out each in turn would be slow."""
    most_sources: int = Field(default=200, ge=2)
    """With more sources than this, Minus-1 Solo assigns them to this many folds."""
    rounds: PositiveInt = 3
    """Random splits in `solos_self`."""
    networks: PositiveInt = 4
    """Networks that join LDA+KNN in `solos_intersection`."""
    staged_networks: PositiveInt = 2
    """Networks that are trained in stages."""
    mse_goals: list[PositiveFloat] = Field(
        default=[0.03, 0.02, 0.01, 0.007, 0.005, 0.003], min_length=1
    )
    """The mean squared errors at which staged training pauses to be scored."""
    realtime_descriptors: PositiveInt = 200
    """The size of the real-time set."""
    realtime_step: int = Field(default=6, ge=1, le=7)
    """The real-time set analyses one frame in this many."""
    down_up_window_s: Seconds = 0.1
    """The length of the windows whose maxima the down/up rule compares."""
    glued_notes: PositiveInt = 12
    """The maximum notes in one glued solo, which is a concatenation of single notes."""
    essid: EssidSettings = EssidSettings()


class MixSettings(SettingsGroup):
    """The experiments on duets and mixes."""

    mixes: dict[VoiceCount, PositiveInt] = Field(default={2: 34, 3: 20, 4: 14, 5: 10}, min_length=1)
    """The maximum mixes per seed, for each number of voices."""
    mix_s: float = Field(10.0, ge=1, le=120)
    """The length of a mix, unless its solos are shorter."""
    seeds: PositiveInt = 3
    """The number of seeds for mixes of all instruments, counting up from `seed`."""
    paper_seeds: PositiveInt = 5
    """The number of seeds for mixes of Livshin's five instruments."""
    folds: int = Field(4, ge=2)
    """Folds of sources. A mix comes from one, and is classified by a model trained on the rest."""
    solo_folds: int = Field(8, ge=2)
    """Folds of sources, when both the training and the test notes come from solos."""
    solo_s: float = Field(60.0, ge=1, le=600)
    """The maximum duration used from each solo."""
    piece_s: float = Field(120.0, ge=1, le=600)
    """The maximum duration used from each ensemble's piece."""
    min_note_s: float = Field(0.25, ge=0.1, le=2)
    """Shorter notes are neither trained on nor classified."""
    long_note_s: float = Field(0.5, ge=0.1, le=2)
    """A second minimum, compared with the first in the detailed tables."""
    max_k: int = Field(80, ge=1, le=200)
    """The maximum K of KNN. K is chosen on the training rows, leaving out whole sources."""
    training_rows: int = Field(600, ge=10, le=5000)
    """The maximum training rows of an instrument for LDA+KNN, divided evenly among its sources."""
    miqr_removed_pct: float = Field(10.0, ge=0, lt=100)
    """The percentage of each mix's notes that MIQR drops."""
    search_steps: int = Field(8, ge=0)
    """The maximum features that the greedy search adds or drops."""


class RobustSettings(SettingsGroup):
    """The training data of `robust`, and its test on solos."""

    copies: int = Field(default=6, ge=0, le=64)
    """Augmentations of each note, which alternate between a simulated room and a phrase."""
    solo_folds: int = Field(default=100, ge=2)
    """With more sources of solos than this, Minus-1 Solo assigns them to this many folds."""
