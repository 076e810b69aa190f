name: blend_best
task: blend
skip_unreadable: false
segmenter: click
featurizers:
- rms
- name: spectral_shape
  bands: 12
- name: partials
  count: 10
- name: note_network
  pitches: 3
- amplitude
- name: notes
  onset_threshold: 0.35
  pitch_threshold: 0.45
  range_db: 55.0
- name: harmonicity
  tolerance: 0.1
- name: vibrato
  slowest_hz: 4.0
pair_functions:
- name: tonal_histogram
  span: 12
- name: parallel_motion
  tolerance: 0.07
- name: vibrato_synchrony
  faintest: 1.0
- name: partial_overlap
  bins_per_octave: 24
- name: onset_synchrony
  tolerance: 0.06
  latency: 0.07
- envelope_correlation
- pitch_class_intervals
- pitch_motion
- activity
- centroid_contrast
- timbre_contrast
- attack_contrast
transforms:
- name: measure_rank
  columns:
  - onset_synchrony.strength
  - onset_synchrony.strength_cosine
  - onset_synchrony.salient
  - activity.same_lengths
  - pitch_motion.changes
  - pitch_class_intervals.doubling_throughout
- name: transitivity
  columns:
  - onset_synchrony.strength
  - onset_synchrony.strength_cosine
  - onset_synchrony.salient
  - activity.same_lengths
  - pitch_motion.changes
  - pitch_class_intervals.doubling_throughout
- name: neighbouring_measures
  columns:
  - onset_synchrony.strength
  - onset_synchrony.strength_cosine
  - onset_synchrony.salient
  - activity.same_lengths
  - pitch_motion.changes
  - pitch_class_intervals.doubling_throughout
- name: whole_excerpt
  columns:
  - onset_synchrony.strength
  - onset_synchrony.strength_cosine
  - onset_synchrony.salient
  - activity.same_lengths
  - pitch_motion.changes
  - pitch_class_intervals.doubling_throughout
classifier:
  name: consensus
  classifiers:
  - name: boosted_trees
    features: []
    balance: 0.5
    rounds: 5
    learning_rate: 0.06
    depth: 6
    leaves: 24
    smallest_leaf: 20
    column_share: 0.2
    l2: 10.0
  - name: perceptron
    features: []
    balance: 0.5
    networks: 1
    units: 4
    rounds: 1
    dropout: 0.25
  sharpness: 10.0
evaluation:
  folds: 2
  fold_column: null
  shuffle_labels: false
seed: 0
versions:
  python: 3.11.7
  platform: linux
  mirplug: 0.1.0
  numpy: 2.4.6
  scipy: 1.17.1
  scikit-learn: 1.9.1
  torch: 2.13.0+cpu
  librosa: 0.11.0
  music21: 10.5.3
  symusic: 0.5.9
  essentia: 2.1b6.dev1389
