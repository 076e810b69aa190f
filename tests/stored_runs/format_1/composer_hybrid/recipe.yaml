name: composer_hybrid
task:
  name: attribution
  label_column: null
  explained: 12
skip_unreadable: false
featurizers:
- tensor
classifier:
  name: hybrid_cnn
  epochs: 30
  batch_size: 64
  learning_rate: 0.02
  weight_decay: 0.1
  label_smoothing: 0.05
  oversampling: 0.5
  prior_correction: 0.4
  dropout: 0.1
  transposition: 2
  spines: 6
  harmonic_span: 39
  harmonic_channels:
  - 2
  - 8
  harmonic_crops:
  - 4
  - 8
  voice_widths:
  - 4
  - 3
  voice_channels:
  - 4
  - 8
  voice_crops:
  - 8
  - 12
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
