# The poster's hybrid CNN
task: attribution
dataset: music21_composers
featurizers: [tensor]
classifier: hybrid_cnn
