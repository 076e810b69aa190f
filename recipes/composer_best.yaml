# Pattern counts and calibrated kernel ridge
task: attribution
dataset: music21_composers
featurizers: [ngrams]
classifier:
  name: kernel_ridge
  weighting: tf_idf
  discount: 0.7
