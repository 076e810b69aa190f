# The poster's harmonic CNN on its own corpus
extends: composer_paper
classifier: harmonic_cnn
