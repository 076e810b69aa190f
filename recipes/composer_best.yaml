# Pattern counts and calibrated kernel ridge
task: attribution
dataset: music21_composers
featurizers: [ngrams]
transforms: [tf_idf]
classifier: kernel_ridge
