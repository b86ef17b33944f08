$defs:
  DatabaseSettings:
    additionalProperties: false
    description: A directory of labelled sounds.
    properties:
      name:
        description: The name in tables. It also names files, so it holds no slash
          or brace.
        pattern: ^[^/\\{}.\s][^/\\{}]*$
        title: Name
        type: string
      path:
        description: 'The directory: absolute, or relative to the working directory.'
        minLength: 1
        title: Path
        type: string
      format:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: 'Its layout: a key of `datasets.readers.READERS`. By default
          an index.csv decides, or else

          the files'' names.'
        title: Format
      pattern:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: A regular expression whose named groups, such as `instrument`,
          label each path.
        title: Pattern
      download:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: 'What to download if the directory is missing: a key of `datasets.catalogue.DOWNLOADS`.'
        title: Download
      shareable:
        default: false
        description: Whether the report may embed its sounds.
        title: Shareable
        type: boolean
      same_as_published:
        default: false
        description: Whether this is the same data that Livshin reports under this
          name.
        title: Same As Published
        type: boolean
    required:
    - name
    - path
    title: DatabaseSettings
    type: object
  EssidSettings:
    additionalProperties: false
    description: The system of Essid et al. (2006), who leave the SVMs' settings unstated.
    properties:
      features:
        default: 40
        description: The number of features selected, one from each cluster.
        exclusiveMinimum: 0
        title: Features
        type: integer
      training_frames:
        default: 6000
        description: The maximum training frames, divided evenly among instruments
          and their sources.
        maximum: 12000
        minimum: 100
        title: Training Frames
        type: integer
      decision_frames:
        default: 249
        description: Frames in one decision; 249 last 4 s.
        exclusiveMinimum: 0
        title: Decision Frames
        type: integer
      cost:
        default: 1.0
        description: The SVMs' C.
        exclusiveMinimum: 0
        title: Cost
        type: number
      kernel_width:
        default: 1.0
        description: The kernel is exp(-d / width), where d is the mean squared difference
          of z-scores.
        exclusiveMinimum: 0
        title: Kernel Width
        type: number
      distance:
        default: divergence
        description: The distance between instruments from which the automatic tree
          is built.
        enum:
        - divergence
        - bhattacharyya
        title: Distance
        type: string
    title: EssidSettings
    type: object
  InstrumentSettings:
    additionalProperties: false
    description: An instrument that the built-in taxonomy lacks.
    properties:
      name:
        description: Its label in tables.
        minLength: 1
        title: Name
        type: string
      family:
        description: Its class in the `family` taxonomy.
        minLength: 1
        title: Family
        type: string
      articulation:
        description: Its class in the `articulation` taxonomy.
        enum:
        - pizzicato
        - sustained
        title: Articulation
        type: string
      aliases:
        default: []
        description: Other spellings that indexes and paths use.
        items:
          type: string
        title: Aliases
        type: array
    required:
    - name
    - family
    - articulation
    title: InstrumentSettings
    type: object
  MixSettings:
    additionalProperties: false
    description: The experiments on duets and mixes.
    properties:
      mixes:
        additionalProperties:
          exclusiveMinimum: 0
          type: integer
        default:
          '2': 34
          '3': 20
          '4': 14
          '5': 10
        description: The maximum mixes per seed, for each number of voices.
        minProperties: 1
        title: Mixes
        type: object
      mix_s:
        default: 10.0
        description: The length of a mix, unless its solos are shorter.
        maximum: 120
        minimum: 1
        title: Mix S
        type: number
      seeds:
        default: 3
        description: The number of seeds for mixes of all instruments, counting up
          from `seed`.
        exclusiveMinimum: 0
        title: Seeds
        type: integer
      paper_seeds:
        default: 5
        description: The number of seeds for mixes of Livshin's five instruments.
        exclusiveMinimum: 0
        title: Paper Seeds
        type: integer
      folds:
        default: 4
        description: Folds of sources. A mix comes from one, and is classified by
          a model trained on the rest.
        minimum: 2
        title: Folds
        type: integer
      solo_folds:
        default: 8
        description: Folds of sources, when both the training and the test notes come
          from solos.
        minimum: 2
        title: Solo Folds
        type: integer
      solo_s:
        default: 60.0
        description: The maximum duration used from each solo.
        maximum: 600
        minimum: 1
        title: Solo S
        type: number
      piece_s:
        default: 120.0
        description: The maximum duration used from each ensemble's piece.
        maximum: 600
        minimum: 1
        title: Piece S
        type: number
      min_note_s:
        default: 0.25
        description: Shorter notes are neither trained on nor classified.
        maximum: 2
        minimum: 0.1
        title: Min Note S
        type: number
      long_note_s:
        default: 0.5
        description: A second minimum, compared with the first in the detailed tables.
        maximum: 2
        minimum: 0.1
        title: Long Note S
        type: number
      max_k:
        default: 80
        description: The maximum K of KNN. K is chosen on the training rows, leaving
          out whole sources.
        maximum: 200
        minimum: 1
        title: Max K
        type: integer
      training_rows:
        default: 600
        description: The maximum training rows of an instrument for LDA+KNN, divided
          evenly among its sources.
        maximum: 5000
        minimum: 10
        title: Training Rows
        type: integer
      miqr_removed_pct:
        default: 10.0
        description: The percentage of each mix's notes that MIQR drops.
        exclusiveMaximum: 100
        minimum: 0
        title: Miqr Removed Pct
        type: number
      search_steps:
        default: 8
        description: The maximum features that the greedy search adds or drops.
        minimum: 0
        title: Search Steps
        type: integer
    title: MixSettings
    type: object
  NoteSettings:
    additionalProperties: false
    description: The experiments on descriptors, controls and bad samples.
    properties:
      rounds:
        default: 5
        description: Repetitions of each random split or contamination. Livshin used
          20, later 50.
        minimum: 2
        title: Rounds
        type: integer
      focus:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: The database for `normalization` and `outlier_removal`; by default
          the largest.
        title: Focus
      size_ratio:
        default: 1.4
        description: The ratio between consecutive sizes of the scored descriptor
          sets; 1 scores every size.
        minimum: 1
        title: Size Ratio
        type: number
      control_epochs:
        default: 500
        description: The maximum epochs in `random_labels`, where training may not
          converge. Livshin used 4000.
        exclusiveMinimum: 0
        title: Control Epochs
        type: integer
      audit_notes:
        default: 40
        description: The number of notes that are analysed again at another level,
          to audit the descriptors.
        exclusiveMinimum: 0
        title: Audit Notes
        type: integer
      lengths_s:
        default:
        - 0.1
        - 0.25
        - 0.5
        - 1.0
        description: The lengths to which notes are cut in `note_length`.
        items:
          minimum: 0.1
          type: number
        minItems: 1
        title: Lengths S
        type: array
      sco_rounds:
        default: 50
        description: Splits inside the SCO outlier remover.
        exclusiveMinimum: 0
        title: Sco Rounds
        type: integer
      planted_pct:
        default: 5
        description: The bad notes of each kind that `contamination` inserts, as a
          percentage of the notes.
        exclusiveMinimum: 0
        maximum: 10
        title: Planted Pct
        type: number
      contaminate_focus:
        default: false
        description: Contaminate only the `focus` database, as Livshin did, instead
          of all databases merged.
        title: Contaminate Focus
        type: boolean
    title: NoteSettings
    type: object
  RobustSettings:
    additionalProperties: false
    description: The training data of `robust`, and its test on solos.
    properties:
      copies:
        default: 6
        description: Augmentations of each note, which alternate between a simulated
          room and a phrase.
        maximum: 64
        minimum: 0
        title: Copies
        type: integer
      solo_folds:
        default: 100
        description: With more sources of solos than this, Minus-1 Solo assigns them
          to this many folds.
        minimum: 2
        title: Solo Folds
        type: integer
    title: RobustSettings
    type: object
  SoloSettings:
    additionalProperties: false
    description: The experiments on solos.
    properties:
      window_s:
        default: 1.0
        description: The length of a window.
        maximum: 30
        minimum: 0.04
        title: Window S
        type: number
      hop_s:
        default: 0.25
        description: The time from one window's start to the next one's.
        maximum: 30
        minimum: 0.04
        title: Hop S
        type: number
      windows_a_solo:
        default: 120
        description: The maximum windows taken from a solo, from its start.
        exclusiveMinimum: 0
        title: Windows A Solo
        type: integer
      other_windows_s:
        default:
        - 0.25
        - 0.5
        - 1.25
        description: The lengths that `solos_window_size` compares with `window_s`.
        items:
          maximum: 30
          minimum: 0.04
          type: number
        title: Other Windows S
        type: array
      training_windows:
        default: 150
        description: The maximum training windows of one instrument, for Livshin's
          classifiers.
        minimum: 2
        title: Training Windows
        type: integer
      groups:
        default: 5
        description: The number of groups of sources; unused if two solo databases
          share an instrument.
        minimum: 2
        title: Groups
        type: integer
      folds:
        default: 5
        description: Folds of whole sources, where leaving out each in turn would
          be slow.
        minimum: 2
        title: Folds
        type: integer
      most_sources:
        default: 200
        description: With more sources than this, Minus-1 Solo assigns them to this
          many folds.
        minimum: 2
        title: Most Sources
        type: integer
      rounds:
        default: 3
        description: Random splits in `solos_self`.
        exclusiveMinimum: 0
        title: Rounds
        type: integer
      networks:
        default: 4
        description: Networks that join LDA+KNN in `solos_intersection`.
        exclusiveMinimum: 0
        title: Networks
        type: integer
      staged_networks:
        default: 2
        description: Networks that are trained in stages.
        exclusiveMinimum: 0
        title: Staged Networks
        type: integer
      mse_goals:
        default:
        - 0.03
        - 0.02
        - 0.01
        - 0.007
        - 0.005
        - 0.003
        description: The mean squared errors at which staged training pauses to be
          scored.
        items:
          exclusiveMinimum: 0
          type: number
        minItems: 1
        title: Mse Goals
        type: array
      realtime_descriptors:
        default: 200
        description: The size of the real-time set.
        exclusiveMinimum: 0
        title: Realtime Descriptors
        type: integer
      realtime_step:
        default: 6
        description: The real-time set analyses one frame in this many.
        maximum: 7
        minimum: 1
        title: Realtime Step
        type: integer
      down_up_window_s:
        default: 0.1
        description: The length of the windows whose maxima the down/up rule compares.
        maximum: 30
        minimum: 0.04
        title: Down Up Window S
        type: number
      glued_notes:
        default: 12
        description: The maximum notes in one glued solo, which is a concatenation
          of single notes.
        exclusiveMinimum: 0
        title: Glued Notes
        type: integer
      essid:
        $ref: '#/$defs/EssidSettings'
        default:
          features: 40
          training_frames: 6000
          decision_frames: 249
          cost: 1.0
          kernel_width: 1.0
          distance: divergence
    title: SoloSettings
    type: object
additionalProperties: false
description: A timbrel study.
properties:
  databases:
    default: []
    description: Databases of single notes.
    items:
      $ref: '#/$defs/DatabaseSettings'
    title: Databases
    type: array
  solos:
    default: []
    description: Databases of solo performances.
    items:
      $ref: '#/$defs/DatabaseSettings'
    title: Solos
    type: array
  ensembles:
    default: []
    description: Databases of pieces whose parts were recorded separately.
    items:
      $ref: '#/$defs/DatabaseSettings'
    title: Ensembles
    type: array
  instruments:
    default: []
    description: Instruments to add to the taxonomy.
    items:
      $ref: '#/$defs/InstrumentSettings'
    title: Instruments
    type: array
  corrections:
    default: corrections.csv
    description: 'The file of relabelled and excluded notes, which the inspector adds
      to. Only the default

      file may be missing.'
    pattern: ^[^{}]+$
    title: Corrections
    type: string
  results_dir:
    default: results
    description: The directory of all outputs. Give each study its own.
    pattern: ^[^{}]+$
    title: Results Dir
    type: string
  classifiers:
    default:
    - lda_knn
    - bp80
    - robust
    description: 'The classifiers that the main tables compare: keys of `learn.classifiers.CLASSIFIERS`.'
    items:
      type: string
    minItems: 1
    title: Classifiers
    type: array
  taxonomies:
    default:
    - articulation
    - family
    - instrument
    description: The groupings of instruments to classify into.
    items:
      enum:
      - articulation
      - family
      - instrument
      type: string
    minItems: 1
    title: Taxonomies
    type: array
  seed:
    default: 0
    description: Fixes every random choice.
    exclusiveMaximum: 2147483648
    minimum: 0
    title: Seed
    type: integer
  rounds:
    default: 20
    description: Random splits in self-classification. Livshin used 20, later 50.
    minimum: 2
    title: Rounds
    type: integer
  slow_rounds:
    default: 3
    description: The maximum rounds for the networks and `robust`, which take far
      longer to fit.
    minimum: 2
    title: Slow Rounds
    type: integer
  leave_one_out_sources:
    anyOf:
    - exclusiveMinimum: 0
      type: integer
    - type: 'null'
    default: 60
    description: The number of each database's sources that are left out in turn;
      null for all.
    title: Leave One Out Sources
  note_study:
    $ref: '#/$defs/NoteSettings'
    default:
      rounds: 5
      focus: null
      size_ratio: 1.4
      control_epochs: 500
      audit_notes: 40
      lengths_s:
      - 0.1
      - 0.25
      - 0.5
      - 1.0
      sco_rounds: 50
      planted_pct: 5.0
      contaminate_focus: false
  solo_study:
    $ref: '#/$defs/SoloSettings'
    default:
      window_s: 1.0
      hop_s: 0.25
      windows_a_solo: 120
      other_windows_s:
      - 0.25
      - 0.5
      - 1.25
      training_windows: 150
      groups: 5
      folds: 5
      most_sources: 200
      rounds: 3
      networks: 4
      staged_networks: 2
      mse_goals:
      - 0.03
      - 0.02
      - 0.01
      - 0.007
      - 0.005
      - 0.003
      realtime_descriptors: 200
      realtime_step: 6
      down_up_window_s: 0.1
      glued_notes: 12
      essid:
        cost: 1.0
        decision_frames: 249
        distance: divergence
        features: 40
        kernel_width: 1.0
        training_frames: 6000
  mix_study:
    $ref: '#/$defs/MixSettings'
    default:
      mixes:
        '2': 34
        '3': 20
        '4': 14
        '5': 10
      mix_s: 10.0
      seeds: 3
      paper_seeds: 5
      folds: 4
      solo_folds: 8
      solo_s: 60.0
      piece_s: 120.0
      min_note_s: 0.25
      long_note_s: 0.5
      max_k: 80
      training_rows: 600
      miqr_removed_pct: 10.0
      search_steps: 8
  robust_study:
    $ref: '#/$defs/RobustSettings'
    default:
      copies: 6
      solo_folds: 100
title: Settings
type: object
